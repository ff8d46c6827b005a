package io.github.redislock.internal.transport;

import io.github.redislock.LockAdmin;
import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.transport.batch.Operation;
import io.github.redislock.internal.transport.batch.RecoveryEvents;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Runs operations of the lock script on whichever primary has their keys, and listens for wake-ups. */
public interface Transport {

    /** Opens a transport, which starts connecting at once and goes on doing so whenever it must. */
    interface Factory {

        Transport open(Needs needs);
    }

    /**
     * What a store asks of its transport.
     *
     * @param lockScript gives the script's text, with or without the ledger
     * @param process the name under which it answers roll calls
     * @param channel the one channel to listen to
     */
    record Needs(
            Scheduler scheduler, Function<Boolean, String> lockScript, String process, String channel, Events events) {}

    /** Called on I/O threads, so none but {@link #replay} may block. */
    interface Events extends RecoveryEvents {

        void message(byte[] message);

        /** Messages may have been missed until now. */
        void subscribed();

        /** Tells whether this process has a lock that needs no session in any of these slots. */
        boolean holdsUnattended(BitSet slots);
    }

    /**
     * Waits for the first attempt to connect and for this process to have joined, so that the first lock does not fail. The
     * application must start while Redis is down, so it throws only for a server that can never be used.
     */
    void awaitStart();

    /** Yields the function's results. It fails with {@link ScriptError} or {@link LockUnavailableException}. */
    CompletableFuture<List<?>> run(Operation operation);

    /** Holds back what this thread runs inside {@code calls} until it returns, so that it goes out together. */
    void together(Runnable calls);

    boolean hearsWakeUps();

    /** Tells whether every process is known to have its locks in this slot, so that it grants. */
    boolean isOpen(int slot);

    /** Tells whether the copy of an expired lock in this slot may stay in a ledger until its key is looked at. */
    boolean keepsExpiredCopies(int slot);

    /** Returns what tells when the present session in this slot ends. */
    LongSupplier sessionIn(int slot);

    /** Runs {@code note} as {@link Operation#onSuccess} would, if a grant that was made in this epoch counts. Otherwise returns null. */
    <T> @Nullable T ifGrantCounts(int slot, long epoch, long askedAt, Supplier<T> note);

    /** Says what is known of the primaries, without asking them. */
    LockAdmin.Status status();

    /**
     * Passes pages of matching string keys from every primary to {@code visitor} while it returns true. Blocks.
     *
     * @return whether every key was visited
     */
    boolean scan(String pattern, Predicate<List<byte[]>> visitor);

    void close();
}

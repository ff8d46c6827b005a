package io.github.redislock.internal.transport;

import io.github.redislock.LockAdmin;
import io.github.redislock.internal.concurrent.Scheduler;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;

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
     * @param channel the one channel to listen to
     */
    record Needs(Scheduler scheduler, Function<Boolean, String> lockScript, String channel, Events events) {}

    /** Called on I/O threads, so none may block. */
    interface Events {

        void message(byte[] message);

        /** Messages may have been missed until now. */
        void subscribed();

        /** A primary may have forgotten locks, or has begun to keep a second copy of them. */
        void serverChanged();
    }

    /**
     * Waits for the first attempt to connect and for any grace that it found, so that the first lock does not fail. It
     * never throws: the application must start while Redis is down.
     */
    void awaitStart();

    /** Yields the function's results. It fails with {@link ScriptError} or {@link LockUnavailableException}. */
    CompletableFuture<List<?>> run(Operation operation);

    /** Holds back what this thread runs inside {@code calls} until it returns, so that it goes out together. */
    void together(Runnable calls);

    boolean hearsWakeUps();

    /** Tells whether a grant in this slot would count now, with no replica having confirmed it. */
    boolean countsUnconfirmed(int slot);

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

package io.github.redislock.internal.store;

import io.github.redislock.LockAdmin;
import io.github.redislock.LockAdmin.HeldLock;
import io.github.redislock.LockAdmin.Listing;
import io.github.redislock.internal.concurrent.Scheduler;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the locks of all processes, as one process sees it. A method that returns a future neither blocks nor throws.
 * The future fails with {@link LockUnavailableException} when there is no usable answer, and completes within the
 * command timeout unless the request is patient. Instants are by the engine's {@link Scheduler}.
 */
public interface LockStore {

    /** The most holders, and the most waiting processes, that {@link #describe} gives. */
    int MAX_PARTIES = 100;

    /** Makes the store of one engine. It must send no event before its first use. */
    interface Factory {

        LockStore create(ProcessIdentity process, Scheduler scheduler, StoreEvents events);
    }

    /** Fails with {@link InDoubtException} if the key may have been taken all the same. */
    CompletableFuture<AcquireResult> take(Take request);

    CompletableFuture<Ownership> renew(Renewal request);

    /** Releases this one lease, and no later one that has the same name. */
    CompletableFuture<Ownership> release(LeaseId lease);

    /** Gives up this process's place in the key's queue. */
    void leave(String key, Kind kind);

    /** Returns the lock that this process has under a caller's id, if it knows of one. It does not ask the store. */
    @Nullable
    LeaseId findNamed(String key, String requestId);

    CompletableFuture<Ownership> releaseNamed(NamedRelease request);

    /** Replaces the lock that has this one's name, whoever took it, with no gap. */
    CompletableFuture<Ownership> extendNamed(LeaseId successor, long leaseMillis);

    /** Yields the caller's id for the lock on this key, if it is a named one. */
    CompletableFuture<Optional<String>> holderOf(String key);

    CompletableFuture<Optional<HeldLock>> describe(String key);

    /** Yields false if the key is not a lock of this library's. */
    CompletableFuture<Boolean> forceRelease(String key);

    /** Records for a while that the holder of a lease is waiting. A time of zero takes that back. */
    CompletableFuture<?> announce(LeaseId lease, AnnouncedWait wait, long forMillis);

    CompletableFuture<KeyState> keyState(String key);

    /** Says what is known without asking the store. */
    LockAdmin.Status status();

    /** Lists the locks on the keys that are wanted. Blocks. */
    Listing list(int limit, Predicate<String> wanted);

    /** Runs {@code commands}, which must not block, so that what it sends may share one round trip. */
    default void together(Runnable commands) {
        commands.run();
    }

    /** Tells whether other lock code can reach these keys, and so needs gaps left for it. */
    default boolean isOpenToOtherCode() {
        return true;
    }

    /** Blocks until the first lock can be expected to succeed. It returns normally if the store is down. */
    default void connect() {}

    /** Closes the connections until the next command. */
    default void disconnect() {}

    default void close() {}
}

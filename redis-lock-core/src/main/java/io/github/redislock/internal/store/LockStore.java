package io.github.redislock.internal.store;

import io.github.redislock.LockAdmin;
import io.github.redislock.LockAdmin.HeldLock;
import io.github.redislock.LockAdmin.Listing;
import io.github.redislock.internal.concurrent.Scheduler;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * Keeps the locks of all processes, as one process sees it. A method that returns a future neither blocks nor throws.
 * The future fails with {@link LockUnavailableException} when there is no usable answer, and completes within the
 * command timeout unless the request is patient. Instants are by the engine's {@link Scheduler}.
 */
public interface LockStore {

    /** Makes the store of one engine. It must send no event before its first use. */
    interface Factory {

        LockStore create(ProcessIdentity process, Scheduler scheduler, StoreEvents events);
    }

    /** Fails with {@link InDoubtException} if the key may have been taken all the same. */
    CompletableFuture<AcquireResult> take(Take request);

    /** Moves the end of a lease. */
    CompletableFuture<Ownership> extend(Extension request);

    /** Finds out whether the store still has a lease, and changes nothing. A named lock goes by its attempt. */
    CompletableFuture<Ownership> check(LeaseId lease);

    CompletableFuture<Ownership> release(LeaseId lease);

    /** Gives up this process's place in the key's queue. */
    void leave(String key, Kind kind);

    /** Leaves a lease to expire at an instant, with no holder and no session, and has the next waiter learn of that. */
    CompletableFuture<Ownership> keepUntil(LeaseId lease, long until);

    /** Stops replaying a named lock, given its attempt, or a lease that was left to expire. It stays in the store. */
    default void forget(String id) {}

    /** Removes anything that is left of such a lock, which has expired. */
    default void tidy(LeaseId expired) {}

    /** Does the same as {@link #take}, with no place in the queue and no fencing token. */
    CompletableFuture<AcquireResult> takeNamed(NamedLease lease, long leaseMillis);

    /** Releases this one taking of the key, and no later one by the same owner. */
    CompletableFuture<Ownership> withdrawNamed(NamedLease lease);

    CompletableFuture<Ownership> releaseNamed(NamedRelease request);

    CompletableFuture<Optional<HeldLock>> describe(String key);

    /** Yields false if the key is not a lock of this library's. */
    CompletableFuture<Boolean> forceRelease(String key);

    /** Turns a mutex into a shared lock with no gap, and extends it. Sent again, it only extends. */
    CompletableFuture<Ownership> downgrade(Extension request);

    /** Records, for {@link AnnouncedWait#LIFE_MILLIS}, that the holder of a lease is waiting. */
    CompletableFuture<Void> announce(LeaseId lease, AnnouncedWait wait);

    void retract(LeaseId lease, AnnouncedWait wait);

    CompletableFuture<KeyState> keyState(String key);

    /** Says what is known without asking the store. */
    LockAdmin.Status status();

    /** Blocks. */
    Listing list(int limit);

    /** Runs {@code commands}, which must not block, so that what it sends may share one round trip. */
    default void together(Runnable commands) {
        commands.run();
    }

    /** Blocks until the first lock can be expected to succeed. It returns normally if the store is down. */
    default void connect() {}

    /** Closes the connections until the next command. */
    default void disconnect() {}

    default void close() {}
}

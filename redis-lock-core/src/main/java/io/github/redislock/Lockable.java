package io.github.redislock;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;

/**
 * A lock and the terms on which to take it. It is immutable, costs nothing to make and holds nothing itself.
 *
 * <p>No call gives up before its {@code maxWait}, and each returns by {@code maxWait} plus the command timeout. Every
 * way to acquire throws {@link LockUnavailableException} if Redis did not answer or refused until the wait ran out,
 * and {@link LockException} if the key holds something that is not a lock. A caller that waits in a cycle with others
 * may give up sooner: with {@link LockDeadlockException}, or with false or empty if it only tries.
 */
public interface Lockable {

    /** Returns this lock with a lease, of at least 100 ms, that is renewed while it is held. This is the default. */
    Lockable renewing(Duration lease);

    /** Returns this lock with a lease, of at least 100 ms, that is never renewed. */
    Lockable expiringAfter(Duration lease);

    /**
     * Returns this lock such that it stays taken until {@code minHold} after it was acquired, even if it is released
     * sooner. Redis keeps the key for the remainder; no thread waits.
     */
    Lockable holdingAtLeast(Duration minHold);

    /**
     * Returns this lock such that work which throws gives up its minimum hold, so that it can be tried again at once. A
     * handle has no work, and always keeps its minimum hold.
     */
    default Lockable releasingOnFailure() {
        return this;
    }

    /** Returns this lock such that a holder loses it, and is told, after {@code maxHold}. It overrides the setting. */
    Lockable holdingAtMost(Duration maxHold);

    /**
     * Returns this lock such that it pays no heed to what the thread has read from a database. Entities that were loaded
     * earlier are not checked, and a transaction that already has a snapshot is not refused. It is for work that reads
     * nothing which the lock guards, or reads it with a row lock.
     */
    default Lockable withoutFreshReads() {
        return this;
    }

    /**
     * Tells, without calling Redis, whether this thread holds every key with a valid lease, in a scope, through
     * {@link #asLock} or for its transaction. A handle belongs to no thread, and does not count.
     */
    boolean isHeldByCurrentThread();

    /** Returns its keys, in order. A lock that wraps another and does not pass this call on gives none. */
    default List<String> keys() {
        return List.of();
    }

    /** Returns this lock under a name for metrics and traces. Use a few fixed names, never the key. */
    Lockable named(String name);

    /** Does the same as {@link #call}, for work that has no result. */
    <X extends Exception> void run(Duration maxWait, LockedAction<X> work) throws X;

    /**
     * Runs {@code work} under the lock and returns its result. A thread that is already in a scope on the key re-enters,
     * with the outer lease. Inside a Spring transaction, the lock is kept until that transaction ends.
     *
     * @throws LockBusyException if the wait ran out; the work has not run
     * @throws LockLostException if the lease was lost; if the work threw too, this is suppressed in its exception
     * @throws LockException if the thread was interrupted while it waited, which leaves its flag set; if it asks
     *     for the mutex inside a shared scope on the same key; or if its transaction already has a snapshot on MySQL or MariaDB
     */
    <T extends @Nullable Object, X extends Exception> T call(Duration maxWait, LockedFunction<T, X> work) throws X;

    /** Makes one attempt, which ignores interrupts. Empty means that others hold the lock or are waiting for it. */
    Optional<LockHandle> tryAcquire();

    /**
     * Waits for the lock; empty means that the wait ran out, or could never have ended. It never re-enters.
     *
     * @throws InterruptedException if interrupted before or while waiting; nothing is held
     */
    Optional<LockHandle> tryAcquire(Duration maxWait) throws InterruptedException;

    /**
     * Waits for the lock. It never re-enters.
     *
     * @throws LockBusyException if the wait ran out
     * @throws InterruptedException if interrupted before or while waiting; nothing is held
     */
    LockHandle acquire(Duration maxWait) throws InterruptedException;

    /**
     * Does the same as {@link #acquire} without parking a thread. The future completes on a callback thread, never on
     * one that does I/O or renewal. Cancelling it withdraws the waiter, or releases a grant that raced with it.
     */
    CompletableFuture<LockHandle> acquireAsync(Duration maxWait);

    /**
     * Returns a thread-owned, re-entrant view. Its {@code unlock} releases at once, even in a transaction, and throws
     * {@link LockLostException} if the lease was lost. To lock it again after a loss takes a new lease. It has no conditions.
     */
    Lock asLock();
}

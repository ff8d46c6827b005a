package io.github.redislock;

import java.util.Collection;
import java.util.Optional;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;

/**
 * Distributed locks on Redis. One instance serves a whole application and is safe for any number of threads.
 *
 * <p>Prefer {@link #mutex}: it waits in order, renews its lease and reports loss. The calls that take a request
 * id or a deadline make one attempt with a fixed expiry, for code that names the owner itself.
 *
 * <p>A key or request id is any text that is not blank, up to 4 KiB in UTF-8. Bad input gets an
 * {@link IllegalArgumentException}, and nothing is written.
 */
public interface RedisLock extends AutoCloseable {

    /**
     * Makes one attempt to take {@code key} for {@code requestId}. There is no renewal and no re-entry.
     *
     * @return false if the key is held, even by the same request id, or others are waiting for it
     * @throws LockUnavailableException if Redis did not answer or refused; the attempt is withdrawn
     * @throws LockException if the key holds something that is not a lock
     */
    boolean tryLock(String key, String requestId, long expireMillis);

    /**
     * Releases {@code key} if {@code requestId} holds it.
     *
     * @return false if it does not, because the lock expired or was never its own
     * @throws LockUnavailableException if Redis did not answer or refused; the release is retried in the background
     * @throws LockException if the key holds something that is not a lock
     */
    boolean releaseLock(String key, String requestId);

    /**
     * Makes the lock that {@code requestId} holds on {@code key} expire {@code expireMillis} from now, which may be
     * sooner than before. Any process that knows the id may do so.
     *
     * @return false if it does not hold it, because the lock expired or was never its own
     * @throws LockUnavailableException if Redis did not answer or refused; the lock then has either expiry
     * @throws LockException if the key holds something that is not a lock
     */
    default boolean extendLock(String key, String requestId, long expireMillis) {
        throw missing("extendLock");
    }

    /**
     * Returns the id that {@link #tryLock} or {@link #lock} was given for the lock on {@code key}. It is empty if the key
     * is free, or is held in any other way.
     *
     * @throws LockUnavailableException if Redis did not answer or refused
     */
    default Optional<String> holderOf(String key) {
        throw missing("holderOf");
    }

    /**
     * Makes one attempt to take {@code key} until a deadline, which also names the owner.
     *
     * @param value the deadline in epoch milliseconds, as 13 decimal digits
     * @return false if the key is held, others are waiting for it, or the deadline has passed
     * @throws LockUnavailableException if Redis did not answer or refused; the attempt is withdrawn
     * @throws LockException if the key holds something that is not a lock
     */
    boolean lock(String key, String value);

    /**
     * Releases {@code key} if it was taken with {@code value}. An expired lock or a Redis failure is logged, not thrown.
     *
     * @throws LockException if the key holds something that is not a lock
     */
    void unlock(String key, String value);

    /** Returns the lock on {@code key} that has one holder at a time. */
    Lockable mutex(String key);

    /**
     * Returns the read side of {@link #mutex mutex(key)}: any number of holders, and no writer. A waiting writer holds
     * back later readers.
     */
    Lockable shared(String key);

    /** Returns one of the {@code permits} of the semaphore on {@code key}. While callers give different sizes, the smallest applies. */
    default Lockable semaphore(String key, int permits) {
        return semaphore(key, permits, 1);
    }

    /** Returns up to 1,000 permits of a semaphore as one lock, all or none. Later callers wait behind it, so it is not starved. */
    Lockable semaphore(String key, int permits, int taken);

    /**
     * Returns {@link #shared} and {@link #mutex} as thread-owned locks. A thread that takes the read lock and then
     * unlocks the write lock goes on as a reader, and lets other readers in. It cannot upgrade.
     */
    default ReadWriteLock readWriteLock(String key) {
        record Sides(Lock readLock, Lock writeLock) implements ReadWriteLock {}
        return new Sides(shared(key).asLock(), mutex(key).asLock());
    }

    /**
     * Runs {@code work} on a thread of its own whenever this process holds the mutex on {@code key}, until the result is
     * closed. The work is interrupted when the lease is lost or the application stops. When it returns or throws, the
     * key is released and this process stands again. {@link LockSettings#maxHold} does not apply.
     */
    Leadership lead(String key, LockedAction<?> work);

    /**
     * Spreads 1 to 1,000 keys evenly over the processes, up to 100, that make this call with the same group and keys. For
     * each key that falls to this process, it holds the mutex and runs {@code work} on a thread of its own, again and
     * again. {@link Lease#key} says which. The work is interrupted when its key is lost or is to move, and the key moves
     * once the work has ended. The lease is a handle's, so the work cannot re-enter it.
     */
    default SharedLeadership leadEvenly(String group, Collection<String> keys, LockedAction<?> work) {
        throw missing("leadEvenly");
    }

    /** Returns the job with this name, which is also the key of the mutex that its runs hold. */
    default Job job(String name) {
        throw missing("job");
    }

    /**
     * Returns the mutexes on 1 to 1,000 keys as one lock: all or none, free of deadlock in any order. Duplicates are
     * ignored.
     */
    Lockable allOf(Collection<String> keys);

    /**
     * Returns what operators and frameworks need from this lock. A decorator should return its delegate's, so that
     * metrics and shutdown go on working.
     *
     * @throws UnsupportedOperationException if this implementation has none
     */
    default LockAdmin admin() {
        if (this instanceof LockAdmin admin) {
            return admin;
        }
        throw missing("admin");
    }

    /**
     * Fails every waiter, tells every holder that its lease is lost, and stops all threads and connections. Keys still
     * held are left to expire, since their holders may still be at work. {@link LockAdmin#drain} lets them finish first.
     */
    @Override
    void close();

    /** To pass such a call on by itself would go round whatever a decorator does, such as to change keys. */
    private UnsupportedOperationException missing(String method) {
        return new UnsupportedOperationException(getClass().getName() + " does not implement " + method + "()");
    }
}

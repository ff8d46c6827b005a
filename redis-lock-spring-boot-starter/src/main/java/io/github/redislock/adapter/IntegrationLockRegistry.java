package io.github.redislock.adapter;

import io.github.redislock.Limits;
import io.github.redislock.LockLostException;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.RedisLock;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;
import org.springframework.integration.support.locks.LockRegistry;

/**
 * Spring Integration's {@link LockRegistry}, for aggregators, the leader initiator and your own code. Each lock is a
 * {@link RedisLock#mutex} that belongs to a thread, is re-entrant, and is renewed while it is held. The registry keeps
 * nothing for a key that is not locked, so there is nothing to expire.
 *
 * <p>On Spring Integration 7, refer to it as a {@code LockRegistry<?>}. Its locks are not {@code DistributedLock}s.
 */
public final class IntegrationLockRegistry implements LockRegistry {

    private final RedisLock lock;
    private final @Nullable LockRegistry old;
    private final RegistryLock.Holds holds = new RegistryLock.Holds();

    /**
     * Makes a registry of the mutexes of {@code lock}.
     *
     * @throws IllegalArgumentException if it is null
     */
    public IntegrationLockRegistry(RedisLock lock) {
        this.lock = Limits.present("lock", lock);
        this.old = null;
    }

    /**
     * Makes a registry for a rolling deploy. Each of its locks takes the mutex and then the lock from {@code old}, so it
     * excludes instances that use either. The two must not store their locks under the same Redis keys.
     *
     * @throws IllegalArgumentException if either is null
     */
    public IntegrationLockRegistry(RedisLock lock, LockRegistry old) {
        this.lock = Limits.present("lock", lock);
        this.old = Limits.present("old", old);
    }

    /**
     * Returns the mutex whose key is the text of {@code lockKey}, so {@code 42} and {@code "42"} name one lock. Taking it
     * throws {@link LockUnavailableException} if Redis does not answer within the wait. Once its lease is lost, re-entry
     * and the last unlock throw {@link LockLostException}. An unlock by another thread throws
     * {@link IllegalMonitorStateException}.
     *
     * @throws IllegalArgumentException if the key is null, its text is blank or over 4 KiB, or its class has no
     *     {@code toString} of its own
     */
    @Override
    public Lock obtain(Object lockKey) {
        String key = textOf(lockKey);
        RegistryLock mutex = new RegistryLock(key, lock.mutex(key).named("spring-integration"), holds);
        return old == null ? mutex : new BothLocks(mutex, old.obtain(lockKey));
    }

    private static String textOf(Object lockKey) {
        String text = Limits.present("lockKey", lockKey).toString();
        String type = lockKey.getClass().getName();
        // Object's text differs from one process to the next, so each would get a lock of its own.
        if (text != null
                && text.startsWith(type)
                && text.equals(type + '@' + Integer.toHexString(lockKey.hashCode()))) {
            throw new IllegalArgumentException(
                    "lockKey must have a toString() that is the same in every process, but " + type + " has none");
        }
        return Limits.text("lockKey", text);
    }
}

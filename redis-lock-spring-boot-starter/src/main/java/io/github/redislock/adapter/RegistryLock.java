package io.github.redislock.adapter;

import io.github.redislock.LockLostException;
import io.github.redislock.Lockable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import lombok.RequiredArgsConstructor;

/**
 * A mutex that counts re-entry itself, so that it can refuse it once the lease is lost. {@link Lockable#asLock} would take
 * a new lease then. The leader initiator's heartbeat locks and unlocks, so it would go on leading with no lease at all.
 */
@RequiredArgsConstructor
final class RegistryLock implements Lock {

    /** How often each thread has locked each key. A thread that holds nothing leaves nothing here. */
    static final class Holds {

        @SuppressWarnings("ThreadLocalUsage") // Two registries may be on different servers.
        private final ThreadLocal<Map<String, Integer>> counts = new ThreadLocal<>();

        int of(String key) {
            Map<String, Integer> mine = counts.get();
            return mine == null ? 0 : mine.getOrDefault(key, 0);
        }

        void set(String key, int count) {
            Map<String, Integer> mine = counts.get();
            if (mine == null) {
                mine = new HashMap<>();
                counts.set(mine);
            }
            if (count > 0) {
                mine.put(key, count);
            } else if (mine.remove(key) != null && mine.isEmpty()) {
                counts.remove();
            }
        }
    }

    private final String key;
    private final Lockable mutex;
    private final Holds holds;

    @Override
    @SuppressWarnings("LockNotBeforeTry") // The caller unlocks.
    public void lock() {
        enter(() -> {
            mutex.asLock().lock();
            return true;
        });
    }

    @Override
    public void lockInterruptibly() throws InterruptedException {
        checkInterrupt();
        enter(() -> {
            mutex.asLock().lockInterruptibly();
            return true;
        });
    }

    @Override
    public boolean tryLock() {
        return enter(mutex.asLock()::tryLock);
    }

    @Override
    public boolean tryLock(long time, TimeUnit unit) throws InterruptedException {
        checkInterrupt();
        return enter(() -> mutex.asLock().tryLock(time, unit));
    }

    @Override
    public void unlock() {
        int count = holds.of(key);
        if (count == 0) {
            throw new IllegalMonitorStateException("This thread has not locked '" + key + "'");
        }
        holds.set(key, count - 1);
        if (count == 1) {
            mutex.asLock().unlock();
        }
    }

    @Override
    public Condition newCondition() {
        return mutex.asLock().newCondition();
    }

    boolean isLockedByThisThread() {
        return holds.of(key) > 0;
    }

    LockLostException lost() {
        return new LockLostException("Lock '" + key + "' was lost, so this thread must unlock it first", List.of(key));
    }

    private <X extends Exception> boolean enter(Attempt<X> first) throws X {
        int count = holds.of(key);
        if (count > 0 && !mutex.isHeldByCurrentThread()) {
            throw lost();
        } else if (count == 0 && !first.succeeds()) {
            return false;
        }
        holds.set(key, count + 1);
        return true;
    }

    private static void checkInterrupt() throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
    }
}

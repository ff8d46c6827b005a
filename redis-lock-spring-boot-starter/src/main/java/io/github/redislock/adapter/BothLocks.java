package io.github.redislock.adapter;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import lombok.RequiredArgsConstructor;

/** Two locks as one, both or neither. They are always taken in the same order, so their holders cannot deadlock. */
@RequiredArgsConstructor
final class BothLocks implements Lock {

    private final RegistryLock first;
    private final Lock second;

    @Override
    @SuppressWarnings("LockNotBeforeTry") // The caller unlocks.
    public void lock() {
        first.lock();
        keepFirstIf(() -> {
            second.lock();
            return true;
        });
    }

    @Override
    public void lockInterruptibly() throws InterruptedException {
        first.lockInterruptibly();
        keepFirstIf(() -> {
            second.lockInterruptibly();
            return true;
        });
    }

    @Override
    public boolean tryLock() {
        return first.tryLock() && keepFirstIf(second::tryLock);
    }

    @Override
    public boolean tryLock(long time, TimeUnit unit) throws InterruptedException {
        long start = System.nanoTime();
        long wait = Math.max(0, unit.toNanos(time));
        return first.tryLock(time, unit)
                && keepFirstIf(() -> second.tryLock(Math.max(0, wait - (System.nanoTime() - start)), NANOSECONDS));
    }

    @Override
    public void unlock() {
        try {
            second.unlock();
        } catch (RuntimeException | Error failure) {
            unlockFirstAfter(failure);
            throw failure;
        }
        first.unlock();
    }

    @Override
    public Condition newCondition() {
        return first.newCondition();
    }

    private <X extends Exception> boolean keepFirstIf(Attempt<X> onSecond) throws X {
        try {
            if (onSecond.succeeds()) {
                return true;
            }
        } catch (Throwable failure) {
            unlockFirstAfter(failure);
            throw failure;
        }
        first.unlock();
        if (first.isLockedByThisThread()) {
            // A refused re-entry. Told false, the leader initiator would step down and never unlock the first.
            throw first.lost();
        }
        return false;
    }

    private void unlockFirstAfter(Throwable failure) {
        try {
            first.unlock();
        } catch (RuntimeException alsoFailed) {
            failure.addSuppressed(alsoFailed);
        }
    }
}

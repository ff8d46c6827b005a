package io.github.redislock.internal.engine.scope;

import io.github.redislock.Limits;
import io.github.redislock.LockDeadlockException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import lombok.RequiredArgsConstructor;

/** The {@link Lock} view: a scope that is closed by a call instead of by the end of a block. */
@RequiredArgsConstructor
final class ThreadOwnedLock implements Lock {

    private static final long FOR_EVER = Limits.nanos("maxWait", Duration.ofSeconds(Long.MAX_VALUE));

    private final KeyedLockable lock;

    @Override
    public void lock() {
        enter(missing -> lock.awaitUninterruptibly(missing, FOR_EVER));
    }

    @Override
    public void lockInterruptibly() throws InterruptedException {
        checkInterrupt();
        enter(missing -> lock.await(missing, FOR_EVER, null));
    }

    @Override
    public boolean tryLock() {
        return tryToEnter(missing -> lock.awaitUninterruptibly(missing, 0));
    }

    @Override
    public boolean tryLock(long time, TimeUnit unit) throws InterruptedException {
        checkInterrupt();
        long waitNanos = Math.min(FOR_EVER, Math.max(0, unit.toNanos(time)));
        return tryToEnter(missing -> lock.await(missing, waitNanos, null));
    }

    @Override
    public void unlock() {
        Scope innermost = Owner.current().lockStack.pop(name());
        if (innermost == null) {
            throw new IllegalMonitorStateException("This thread has not locked " + lock.keys());
        }
        innermost.close();
    }

    @Override
    public Condition newCondition() {
        throw new UnsupportedOperationException("A Redis lock has no conditions");
    }

    private static void checkInterrupt() throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
    }

    /** Code that tries is written to back off, and does not expect an exception for a wait that could never end. */
    private <X extends Exception> boolean tryToEnter(KeyedLockable.Acquirer<X> acquirer) throws X {
        try {
            return !lock.isUpgrade() && enter(acquirer);
        } catch (LockDeadlockException busy) {
            return false;
        }
    }

    private <X extends Exception> boolean enter(KeyedLockable.Acquirer<X> acquirer) throws X {
        ThreadLockStack lockStack = Owner.current().lockStack;
        // Not in a transaction, which must still find out at its commit that they were lost.
        if (lockStack.isCrowded() && lock.transactions().get() == null) {
            lockStack.forgetLost();
        }
        Scope scope = lock.enter(true, acquirer);
        if (scope != null) {
            lockStack.push(name(), scope);
        }
        return scope != null;
    }

    private ThreadLockStack.Name name() {
        return new ThreadLockStack.Name(
                lock.queues(), lock.keys(), lock.options().kind());
    }
}

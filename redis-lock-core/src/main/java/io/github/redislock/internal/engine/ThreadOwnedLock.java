package io.github.redislock.internal.engine;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.redislock.Limits;
import io.github.redislock.internal.store.Kind;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import lombok.RequiredArgsConstructor;

/** The {@link Lock} view. Ownership goes by key and kind, so any view of the same lock can unlock it. */
@RequiredArgsConstructor
final class ThreadOwnedLock implements Lock {

    private record Identity(KeyQueues engine, List<String> keys, Kind kind) {}

    private static final long FOR_EVER = Limits.nanos("maxWait", Duration.ofSeconds(Long.MAX_VALUE));
    private static final ThreadLocal<Map<Identity, Deque<Scope>>> LOCKED = ThreadLocal.withInitial(HashMap::new);

    private final KeyedLockable lock;

    @Override
    public void lock() {
        enterUninterruptibly(FOR_EVER);
    }

    @Override
    public void lockInterruptibly() throws InterruptedException {
        tryLock(FOR_EVER, NANOSECONDS);
    }

    @Override
    public boolean tryLock() {
        return enterUninterruptibly(0);
    }

    @Override
    public boolean tryLock(long time, TimeUnit unit) throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        long waitNanos = Math.min(FOR_EVER, Math.max(0, unit.toNanos(time)));
        return enter(missing -> lock.await(missing, waitNanos));
    }

    @Override
    public void unlock() {
        Deque<Scope> scopes = LOCKED.get().get(identity());
        if (scopes == null) {
            throw new IllegalMonitorStateException("This thread has not locked " + lock.keys());
        }
        Scope innermost = scopes.pop();
        if (scopes.isEmpty()) {
            LOCKED.get().remove(identity());
        }
        innermost.close();
    }

    @Override
    public Condition newCondition() {
        throw new UnsupportedOperationException("A Redis lock has no conditions");
    }

    private boolean enterUninterruptibly(long waitNanos) {
        return enter(missing -> lock.awaitUninterruptibly(missing, waitNanos));
    }

    private <X extends Exception> boolean enter(Scope.Acquirer<X> acquirer) throws X {
        Optional<Scope> scope = Scope.enter(lock, acquirer);
        scope.ifPresent(entered -> LOCKED.get()
                .computeIfAbsent(identity(), k -> new ArrayDeque<>())
                .push(entered));
        return scope.isPresent();
    }

    private Identity identity() {
        return new Identity(lock.queues(), lock.keys(), lock.options().kind());
    }
}

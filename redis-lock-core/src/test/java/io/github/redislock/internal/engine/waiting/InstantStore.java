package io.github.redislock.internal.engine.waiting;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.redislock.LockSettings;
import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.store.AcquireResult;
import io.github.redislock.internal.store.AcquireResult.Busy;
import io.github.redislock.internal.store.AcquireResult.Granted;
import io.github.redislock.internal.store.Kind;
import io.github.redislock.internal.store.LeaseId;
import io.github.redislock.internal.store.Ownership;
import io.github.redislock.internal.store.Renewal;
import io.github.redislock.internal.store.Session;
import io.github.redislock.internal.store.Take;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** One mutex that any thread may use. It answers on the calling thread, and wakes the other processes on release. */
final class InstantStore extends LeaseOnlyStore {

    /** Time stands still and no timer fires, so a wake-up that is lost leaves its waiter waiting for ever. */
    private static final Scheduler FROZEN = new Scheduler() {
        @Override
        public long now() {
            return 1;
        }

        @Override
        public Timer at(long nanos, Runnable task) {
            return () -> {};
        }
    };

    private final List<KeyQueues> engines = new ArrayList<>();
    private String owner = "";
    private long tokens;
    CompletableFuture<Void> extensionsAnswerAfter = completedFuture(null);

    KeyQueues engine(LockSettings settings) {
        KeyQueues engine = process(settings, FROZEN);
        engines.add(engine);
        return engine;
    }

    synchronized boolean isFree() {
        return owner.isEmpty();
    }

    @Override
    public synchronized CompletableFuture<AcquireResult> take(Take request) {
        int wanted = request.wanted();
        if (!owner.isEmpty()) {
            return completedFuture(new Busy(300, "", 0, false, 0));
        }
        long first = tokens + 1;
        tokens += wanted;
        owner = request.lease().owner();
        return completedFuture(new Granted(1, first, 0, Session.ENDLESS, 0));
    }

    @Override
    public synchronized CompletableFuture<Ownership> renew(Renewal request) {

        Ownership found = Ownership.of(owner.equals(request.lease().owner()));
        return request.purpose() == Renewal.Purpose.CHECK
                ? completedFuture(found)
                : extensionsAnswerAfter.thenApply(now -> found);
    }

    @Override
    public CompletableFuture<Ownership> release(LeaseId id) {
        boolean owned;
        synchronized (this) {
            owned = owner.equals(id.owner());
            owner = owned ? "" : owner;
        }
        engines.forEach(engine -> engine.wake(id.key()));
        return completedFuture(Ownership.of(owned));
    }

    @Override
    public void leave(String key, Kind kind) {}
}

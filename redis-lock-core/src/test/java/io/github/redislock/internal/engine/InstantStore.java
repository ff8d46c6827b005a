package io.github.redislock.internal.engine;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.redislock.LockSettings;
import io.github.redislock.internal.engine.LockStore.Busy;
import io.github.redislock.internal.engine.LockStore.Extension;
import io.github.redislock.internal.engine.LockStore.Granted;
import io.github.redislock.internal.engine.LockStore.Holding;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** One mutex that any thread may use. It answers on the calling thread, and wakes the other processes on release. */
final class InstantStore implements LockStore {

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

    private final List<LockEngine> engines = new ArrayList<>();
    private String owner = "";
    private long tokens;
    private boolean forgotten;

    LockEngine engine(LockSettings settings) {
        LockEngine engine = new LockEngine(
                settings,
                this,
                FROZEN,
                new ReleaseRetrier(FROZEN),
                new Listeners(Runnable::run),
                Runnable::run,
                Runnable::run);
        engines.add(engine);
        return engine;
    }

    synchronized boolean isFree() {
        return owner.isEmpty();
    }

    /** Drops the key, which its holder's next extension restores, as during a grace. */
    synchronized void forget() {
        owner = "";
        forgotten = true;
    }

    @Override
    public synchronized CompletableFuture<Verdict> take(String key, LockOptions options, int wanted, boolean stay) {
        if (!owner.isEmpty()) {
            return completedFuture(new Busy(300));
        }
        long first = tokens + 1;
        tokens += wanted;
        owner = Long.toString(first);
        return completedFuture(new Granted(List.of(owner), first));
    }

    @Override
    public synchronized CompletableFuture<Boolean> extend(Extension extension) {
        if (forgotten && owner.isEmpty()) {
            owner = extension.holding().owner();
        }
        return completedFuture(owner.equals(extension.holding().owner()));
    }

    @Override
    public CompletableFuture<Boolean> release(Holding holding) {
        boolean owned;
        synchronized (this) {
            owned = owner.equals(holding.owner()) || (forgotten && owner.isEmpty());
            owner = owned ? "" : owner;
        }
        wakeNext(holding.key());
        return completedFuture(owned);
    }

    @Override
    public void leave(String key, Kind kind) {}

    @Override
    public void wakeNext(String key) {
        engines.forEach(engine -> engine.wake(key));
    }
}

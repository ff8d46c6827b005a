package io.github.redislock.internal.engine.waiting;

import io.github.redislock.LockAdmin;
import io.github.redislock.LockAdmin.HeldLock;
import io.github.redislock.LockAdmin.Listing;
import io.github.redislock.LockSettings;
import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.engine.callback.Callbacks;
import io.github.redislock.internal.engine.lease.Leases;
import io.github.redislock.internal.engine.lease.ReleaseRetrier;
import io.github.redislock.internal.store.AnnouncedWait;
import io.github.redislock.internal.store.KeyState;
import io.github.redislock.internal.store.LeaseId;
import io.github.redislock.internal.store.LockStore;
import io.github.redislock.internal.store.NamedRelease;
import io.github.redislock.internal.store.Ownership;
import io.github.redislock.internal.store.ProcessIdentity;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;

/** A base for stores that test the queues, which use none of these commands. */
abstract class LeaseOnlyStore implements LockStore {

    /** Returns the queues of one more process on this store, with callbacks that run at once. */
    final KeyQueues process(LockSettings settings, Scheduler scheduler) {
        Leases leases = new Leases(settings, this, scheduler, new ReleaseRetrier(scheduler));
        return new KeyQueues(
                settings,
                new ProcessIdentity("test"),
                this,
                scheduler,
                leases,
                new Callbacks(Runnable::run, Runnable::run));
    }

    @Override
    public LeaseId findNamed(String key, String requestId) {
        throw new UnsupportedOperationException();
    }

    @Override
    public CompletableFuture<Ownership> extendNamed(LeaseId successor, long leaseMillis) {
        throw new UnsupportedOperationException();
    }

    @Override
    public CompletableFuture<Optional<String>> holderOf(String key) {
        throw new UnsupportedOperationException();
    }

    @Override
    public CompletableFuture<Ownership> releaseNamed(NamedRelease request) {
        throw new UnsupportedOperationException();
    }

    @Override
    public CompletableFuture<Optional<HeldLock>> describe(String key) {
        throw new UnsupportedOperationException();
    }

    @Override
    public CompletableFuture<Boolean> forceRelease(String key) {
        throw new UnsupportedOperationException();
    }

    @Override
    public Listing list(int limit, Predicate<String> wanted) {
        throw new UnsupportedOperationException();
    }

    @Override
    public LockAdmin.Status status() {
        throw new UnsupportedOperationException();
    }

    @Override
    public CompletableFuture<?> announce(LeaseId lease, AnnouncedWait wait, long forMillis) {
        return CompletableFuture.completedFuture(null);
    }

    @Override
    public CompletableFuture<KeyState> keyState(String key) {
        return CompletableFuture.completedFuture(new KeyState(null, false, 0, List.of()));
    }
}

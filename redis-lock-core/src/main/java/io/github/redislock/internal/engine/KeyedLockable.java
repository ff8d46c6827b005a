package io.github.redislock.internal.engine;

import io.github.redislock.Limits;
import io.github.redislock.LockException;
import io.github.redislock.LockHandle;
import io.github.redislock.Lockable;
import io.github.redislock.LockedAction;
import io.github.redislock.LockedFunction;
import io.github.redislock.internal.concurrent.Futures;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;

/** Turns the engine's one asynchronous acquisition into every form that {@link Lockable} offers. */
record KeyedLockable(KeyQueues queues, Callbacks callbacks, List<String> keys, LockOptions options)
        implements Lockable {

    @Override
    public Lockable renewing(Duration lease) {
        return withLease(lease, true);
    }

    @Override
    public Lockable expiringAfter(Duration lease) {
        return withLease(lease, false);
    }

    @Override
    public Lockable holdingAtLeast(Duration minHold) {
        return new KeyedLockable(queues, callbacks, keys, options.withMinHoldNanos(Limits.nanos("minHold", minHold)));
    }

    @Override
    public Lockable named(String name) {
        return new KeyedLockable(queues, callbacks, keys, options.withName(Limits.text("name", name)));
    }

    @Override
    public <X extends Exception> void run(Duration maxWait, LockedAction<X> work) throws X {
        Limits.present("work", work);
        call(maxWait, lease -> {
            work.run(lease);
            return lease;
        });
    }

    @Override
    public <T extends @Nullable Object, X extends Exception> T call(Duration maxWait, LockedFunction<T, X> work)
            throws X {
        Limits.present("work", work);
        try (Scope scope = enter(maxWait)) {
            Transactions.keepUntilCompletion(scope);
            return work.apply(scope.lease());
        }
    }

    @Override
    public Optional<LockHandle> tryAcquire() {
        return handle(awaitUninterruptibly(keys, 0));
    }

    @Override
    public Optional<LockHandle> tryAcquire(Duration maxWait) throws InterruptedException {
        long waitNanos = Limits.nanos("maxWait", maxWait);
        if (waitNanos > 0) {
            Scope.refuseUpgrade(this);
        }
        return handle(await(keys, waitNanos));
    }

    @Override
    public LockHandle acquire(Duration maxWait) throws InterruptedException {
        return tryAcquire(maxWait).orElseThrow(() -> Failures.busy(keys, maxWait));
    }

    @Override
    public CompletableFuture<LockHandle> acquireAsync(Duration maxWait) {
        long waitNanos = Limits.nanos("maxWait", maxWait);
        Callbacks.Wait observed = callbacks.waitStarted(options.name());
        CompletableFuture<List<LeaseHandle>> wait = queues.acquire(keys, options, waitNanos);
        CompletableFuture<LockHandle> result = new CompletableFuture<>();
        wait.whenCompleteAsync(
                (handles, failure) -> {
                    if (failure != null) {
                        observed.failed(failure);
                        result.completeExceptionally(Futures.cause(failure));
                        return;
                    }
                    observed.ended(!handles.isEmpty());
                    if (handles.isEmpty()) {
                        result.completeExceptionally(Failures.busy(keys, maxWait));
                    } else if (!result.complete(HandleGroup.of(handles))) {
                        HandleGroup.abandon(handles);
                    }
                },
                callbacks.completions());
        // Any outside completion counts as cancelling, which covers orTimeout too.
        result.whenComplete((handle, failure) -> wait.cancel(false));
        return result;
    }

    @Override
    public Lock asLock() {
        return new ThreadOwnedLock(this);
    }

    List<LeaseHandle> await(List<String> wanted, long waitNanos) throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        return observe(() -> {
            CompletableFuture<List<LeaseHandle>> wait = queues.acquire(wanted, options, waitNanos);
            try {
                return Futures.get(wait);
            } catch (InterruptedException e) {
                wait.cancel(false);
                wait.thenAccept(HandleGroup::abandon); // The grant may have beaten the cancellation.
                throw e;
            }
        });
    }

    List<LeaseHandle> awaitUninterruptibly(List<String> wanted, long waitNanos) {
        return observe(() -> Futures.join(queues.acquire(wanted, options, waitNanos)));
    }

    private <X extends Exception> List<LeaseHandle> observe(Callbacks.Waiting<List<LeaseHandle>, X> wait) throws X {
        return callbacks.observe(options.name(), wait, handles -> !handles.isEmpty());
    }

    private Scope enter(Duration maxWait) {
        long waitNanos = Limits.nanos("maxWait", maxWait);
        try {
            return Scope.enter(this, missing -> await(missing, waitNanos))
                    .orElseThrow(() -> Failures.busy(keys, maxWait));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new LockException("Interrupted while waiting for lock '" + keys.get(0) + "'", e);
        }
    }

    private Lockable withLease(Duration lease, boolean renewing) {
        long millis = Limits.period("lease", lease).toMillis();
        return new KeyedLockable(
                queues, callbacks, keys, options.withLeaseMillis(millis).withRenewing(renewing));
    }

    private static Optional<LockHandle> handle(List<LeaseHandle> handles) {
        return handles.isEmpty() ? Optional.empty() : Optional.of(HandleGroup.of(handles));
    }
}

package io.github.redislock.internal.engine.scope;

import static java.util.Objects.requireNonNull;

import io.github.redislock.Limits;
import io.github.redislock.LockBusyException;
import io.github.redislock.LockDeadlockException;
import io.github.redislock.LockException;
import io.github.redislock.LockHandle;
import io.github.redislock.Lockable;
import io.github.redislock.LockedAction;
import io.github.redislock.LockedFunction;
import io.github.redislock.internal.concurrent.Futures;
import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.engine.callback.Callbacks;
import io.github.redislock.internal.engine.lease.Failures;
import io.github.redislock.internal.engine.lease.HandleGroup;
import io.github.redislock.internal.engine.lease.LeaseHandle;
import io.github.redislock.internal.engine.lease.LockOptions;
import io.github.redislock.internal.engine.waiting.KeyQueues;
import io.github.redislock.internal.engine.waiting.Wait;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.Lock;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Turns the engine's one asynchronous acquisition into every form that {@link Lockable} offers.
 *
 * @param transactions gives the transaction that the calling thread is in
 */
public record KeyedLockable(
        KeyQueues queues,
        Callbacks callbacks,
        Scheduler scheduler,
        Supplier<@Nullable Enlistment> transactions,
        List<String> keys,
        LockOptions options)
        implements Lockable {

    /** Gets handles on the keys that an owner lacks, or none if they are busy. */
    interface Acquirer<X extends Exception> {

        List<LeaseHandle> acquire(List<String> missing) throws X;
    }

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
        return with(options.withMinHoldNanos(Limits.nanos("minHold", minHold)));
    }

    @Override
    public Lockable releasingOnFailure() {
        return with(options.withReleasesOnFailure(true));
    }

    @Override
    public Lockable holdingAtMost(Duration maxHold) {
        return with(options.withMaxHoldNanos(Limits.period("maxHold", maxHold).toNanos()));
    }

    @Override
    public Lockable withoutFreshReads() {
        return with(options.withFreshReads(false));
    }

    @Override
    public boolean isHeldByCurrentThread() {
        Owner owner = Owner.current();
        return names().stream()
                .map(owner.keys::find)
                .allMatch(held ->
                        held != null && held.handle.options().mode().covers(options.mode()) && held.handle.isHeld());
    }

    @Override
    public Lockable named(String name) {
        return with(options.withName(Limits.text("name", name)));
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
            scope.keepFor(transactions.get());
            try {
                return work.apply(scope.lease());
            } catch (Throwable failure) {
                scope.workFailed();
                throw failure;
            }
        }
    }

    @Override
    public Optional<LockHandle> tryAcquire() {
        return handle(awaitUninterruptibly(keys, 0));
    }

    @Override
    public Optional<LockHandle> tryAcquire(Duration maxWait) throws InterruptedException {
        long waitNanos = Limits.nanos("maxWait", maxWait);
        try {
            return handle(await(keys, isUpgrade() ? 0 : waitNanos, null));
        } catch (LockDeadlockException busy) {
            return Optional.empty();
        }
    }

    @Override
    public LockHandle acquire(Duration maxWait) throws InterruptedException {
        long waitNanos = Limits.nanos("maxWait", maxWait);
        if (waitNanos > 0) {
            heldAsAnotherKind().forEach(held -> held.checkCovers(options.mode()));
        }
        return HandleGroup.of(await(keys, waitNanos, maxWait));
    }

    @Override
    public CompletableFuture<LockHandle> acquireAsync(Duration maxWait) {
        long waitNanos = Limits.nanos("maxWait", maxWait);
        Owner owner = Owner.current();
        if (owner.isAsking()) {
            return new AsyncScopeBuilder(this, owner, maxWait, scheduler.now() + waitNanos).start();
        }
        CompletableFuture<LockHandle> result = new CompletableFuture<>();
        Consumer<List<LeaseHandle>> deliver = handles -> {
            if (!result.complete(HandleGroup.of(handles))) {
                HandleGroup.abandon(handles);
            }
        };
        awaitAsync(keys, null, waitNanos, maxWait, result, deliver, () -> {});
        return result;
    }

    @Override
    public Lock asLock() {
        return new ThreadOwnedLock(inScope());
    }

    List<HeldKey.Name> names() {
        return keys.stream().map(key -> new HeldKey.Name(queues, key)).toList();
    }

    /** Tells whether this thread would wait for itself, as one does that asks for the mutex while it reads. */
    boolean isUpgrade() {
        return heldAsAnotherKind()
                .anyMatch(held -> !held.handle.options().mode().covers(options.mode()));
    }

    KeyedLockable inScope() {
        return with(options.withScoped(true));
    }

    /** Opens a scope on this thread, or returns null if a key is busy. */
    <X extends Exception> @Nullable Scope enter(boolean view, Acquirer<X> acquirer) throws X {
        ScopeBuilder builder = new ScopeBuilder(Owner.current(), queues, keys, options.mode(), view);
        Scope scope = null;
        try {
            List<LeaseHandle> handles = builder.missing.isEmpty() ? List.of() : acquirer.acquire(builder.missing);
            if (handles.size() == builder.missing.size()) {
                handles.forEach(handle -> handle.belongsTo(Thread.currentThread()));
                scope = builder.finish(handles);
            }
            return scope;
        } finally {
            if (scope == null) {
                builder.cancel();
            }
        }
    }

    /**
     * Waits on this thread.
     *
     * @param orThrowAfter the wait to name in a {@link LockBusyException}; null to return no handles instead
     */
    List<LeaseHandle> await(List<String> wanted, long waitNanos, @Nullable Duration orThrowAfter)
            throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        return observe(() -> {
            Wait wait = queues.acquire(wanted, options, waitNanos, Owner.current().keys);
            try {
                List<LeaseHandle> handles = Futures.get(wait);
                String advice =
                        handles.isEmpty() && waitNanos > 0 ? callbacks.data.adviceAfterWaiting(keys.get(0)) : "";
                if (handles.isEmpty() && orThrowAfter != null) {
                    throw Failures.busy(keys, orThrowAfter, wait.holder, advice);
                }
                return handles;
            } catch (InterruptedException e) {
                wait.cancel(false);
                wait.thenAccept(HandleGroup::abandon); // The grant may have beaten the cancellation.
                throw e;
            }
        });
    }

    List<LeaseHandle> awaitUninterruptibly(List<String> wanted, long waitNanos) {
        return observe(() -> Futures.join(queues.acquire(wanted, options, waitNanos, Owner.current().keys)));
    }

    /** On a callback thread, either passes the handles to {@code won}, or runs {@code missed} and fails {@code result}. */
    void awaitAsync(
            List<String> wanted,
            @Nullable HeldKeys caller,
            long waitNanos,
            Duration maxWait,
            CompletableFuture<?> result,
            Consumer<List<LeaseHandle>> won,
            Runnable missed) {
        Callbacks.ObservedWait observed = callbacks.waitStarted(options.name());
        Wait wait = queues.acquire(wanted, options, waitNanos, caller);
        wait.whenCompleteAsync(
                (handles, failure) -> {
                    if (failure != null) {
                        observed.failed(failure);
                    } else {
                        observed.ended(!handles.isEmpty());
                    }
                    if (failure == null && !handles.isEmpty()) {
                        won.accept(handles);
                    } else {
                        missed.run();
                        result.completeExceptionally(
                                failure == null ? Failures.busy(keys, maxWait, wait.holder) : Futures.cause(failure));
                    }
                },
                callbacks.completions());
        // Any outside completion counts as cancelling, which covers orTimeout too.
        result.whenComplete((handle, failure) -> wait.cancel(false));
    }

    private <X extends Exception> List<LeaseHandle> observe(Callbacks.Waiting<List<LeaseHandle>, X> wait) throws X {
        List<LeaseHandle> won = callbacks.observe(options.name(), wait, handles -> !handles.isEmpty());
        if (options.freshReads() && !won.isEmpty()) {
            callbacks.data.lockAcquired();
        }
        return won;
    }

    private Scope enter(Duration maxWait) {
        long waitNanos = Limits.nanos("maxWait", maxWait);
        boolean mayMove = Owner.current().isAboutToMove();
        AtomicReference<@Nullable LockException> refusal = new AtomicReference<>();
        try {
            Scope scope = requireNonNull(enter(false, missing -> {
                LockException stale = options.freshReads() ? callbacks.data.refusal(keys) : null;
                if (stale != null && !mayMove) {
                    throw stale;
                }
                refusal.set(stale);
                return inScope().await(missing, waitNanos, maxWait);
            }));
            scope.refusalUnlessMoved = refusal.get();
            return scope;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new LockException("Interrupted while waiting for lock '" + keys.get(0) + "'", e, keys);
        }
    }

    private Stream<HeldKey> heldAsAnotherKind() {
        Owner owner = Owner.current();
        return !owner.holdsAnything()
                ? Stream.empty()
                : names().stream()
                        .flatMap(name -> Stream.ofNullable(owner.keys.find(name)))
                        .filter(held ->
                                !held.isAbandoned() && held.handle.options().kind() != options.kind());
    }

    private Lockable withLease(Duration lease, boolean renewing) {
        return with(options.withLeaseMillis(Limits.period("lease", lease).toMillis())
                .withRenewing(renewing));
    }

    private KeyedLockable with(LockOptions changed) {
        return new KeyedLockable(queues, callbacks, scheduler, transactions, keys, changed);
    }

    private static Optional<LockHandle> handle(List<LeaseHandle> handles) {
        return handles.isEmpty() ? Optional.empty() : Optional.of(HandleGroup.of(handles));
    }
}

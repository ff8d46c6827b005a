package io.github.redislock.internal.engine.scope;

import io.github.redislock.LockException;
import io.github.redislock.LockHandle;
import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.engine.lease.Failures;
import io.github.redislock.internal.engine.lease.HandleGroup;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import lombok.RequiredArgsConstructor;

/** Opens a scope without blocking: it waits for its turn among its siblings, and then for any keys that it lacks. */
@RequiredArgsConstructor
final class AsyncScopeBuilder {

    private final KeyedLockable lock;
    private final Owner owner;
    private final Duration maxWait;
    private final long deadline;

    private final CompletableFuture<LockHandle> result = new CompletableFuture<>();
    private final CompletableFuture<Void> turnOver = new CompletableFuture<>();

    CompletableFuture<LockHandle> start() {
        List<HeldKey.Name> names = lock.names();
        result.whenComplete((scope, failure) -> {
            if (failure != null || !lock.options().mode().isMutex()) {
                turnOver.complete(null);
            }
        });
        CompletableFuture<Void> turn = queueAmongSiblings(names).thenCompose(ours -> rivalsEnded(names));
        if (turn.isDone()) {
            enter();
        } else {
            Scheduler.Timer limit = lock.scheduler()
                    .at(
                            deadline,
                            () -> lock.callbacks()
                                    .completions()
                                    .execute(() ->
                                            result.completeExceptionally(Failures.busy(lock.keys(), maxWait, ""))));
            turn.thenRunAsync(
                    () -> {
                        limit.cancel();
                        enter();
                    },
                    lock.callbacks().completions());
        }
        return result;
    }

    private CompletableFuture<Void> queueAmongSiblings(List<HeldKey.Name> names) {
        if (names.size() == 1) {
            return queueFor(names.get(0));
        }
        // All at once, so that two calls for the same keys stand in the same order for each.
        synchronized (AsyncScopeBuilder.class) {
            return CompletableFuture.allOf(names.stream().map(this::queueFor).toArray(CompletableFuture<?>[]::new));
        }
    }

    private CompletableFuture<Void> queueFor(HeldKey.Name name) {
        HeldKeys lender = owner.keys.lenderOf(name);
        return lender == null ? SiblingQueue.NOW : lender.borrowers.join(name, turnOver);
    }

    /** A sibling's transaction may not have committed yet what it did under a key. */
    private CompletableFuture<Void> rivalsEnded(List<HeldKey.Name> names) {
        List<CompletableFuture<Void>> rivals = new ArrayList<>(0);
        for (HeldKey.Name name : names) {
            HeldKey held = owner.keys.find(name);
            HeldKey.Claimant rival = held == null ? null : held.claimant();
            if (rival != null && rival != owner.transaction() && !rival.isSuspended()) {
                rivals.add(rival.decided());
            }
        }
        return CompletableFuture.allOf(rivals.toArray(CompletableFuture<?>[]::new));
    }

    private void enter() {
        if (result.isDone()) {
            return;
        }
        ScopeBuilder builder;
        try {
            builder = new ScopeBuilder(
                    owner, lock.queues(), lock.keys(), lock.options().mode(), false);
        } catch (LockException refusal) {
            result.completeExceptionally(refusal);
            return;
        }
        if (builder.missing.isEmpty()) {
            deliver(builder.finish(List.of()));
            return;
        }
        long waitNanos = Math.max(0, deadline - lock.scheduler().now());
        lock.inScope()
                .awaitAsync(
                        builder.missing,
                        owner.keys,
                        waitNanos,
                        maxWait,
                        result,
                        handles -> deliver(builder.finish(handles)),
                        builder::cancel);
    }

    private void deliver(Scope scope) {
        scope.whenLeft(() -> turnOver.complete(null));
        scope.keepFor(owner.transaction());
        if (!result.complete(scope)) {
            HandleGroup.abandon(scope.leave());
        }
    }
}

package io.github.redislock.transaction;

import io.github.redislock.Lease;
import io.github.redislock.internal.engine.scope.Enlistment;
import io.github.redislock.internal.engine.scope.Owner;
import io.github.redislock.internal.engine.scope.Scope;
import io.github.redislock.internal.transaction.ReactiveTransactions;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;

/** What {@link MethodLock#enterBody} is for a method whose lock was taken by {@link ReactiveLocks}. */
public final class ReactiveMethodLock {

    private ReactiveMethodLock() {}

    /** Runs the innermost part of locked work, and gives the lock to whichever transaction has begun by then. */
    public static <T> Flux<T> body(Function<Lease, ? extends Publisher<? extends T>> work) {
        return Flux.deferContextual(context -> {
            Owner owner = context.get(Owner.class);
            Scope scope = owner.latestScope();
            Lease lease = context.get(Lease.class);
            Enlistment keeper = owner.newEnlistment();
            try {
                if (scope != null) {
                    // A cancellation cannot stop the call below, so it must not release under it.
                    scope.lendTo(keeper);
                    scope.moveTo(ReactiveTransactions.in(context));
                }
                lease.ensureHeld();
                return Flux.<T>from(owner.lendTo(() -> work.apply(lease)));
            } finally {
                keeper.endAsync(true);
            }
        });
    }

    /** For work that goes on for a while after it is cancelled: keeps the lock until {@code ended} says that it has stopped. */
    public static <T> Flux<T> outlastingCancellation(
            Publisher<? extends T> work, Supplier<CompletableFuture<Void>> ended) {
        return Flux.deferContextual(context -> {
            Owner owner = context.get(Owner.class);
            Enlistment keeper = owner.newEnlistment();
            return Flux.<T>from(work)
                    .doOnCancel(() -> Optional.ofNullable(owner.latestScope()).ifPresent(scope -> scope.lendTo(keeper)))
                    .doFinally(signal -> ended.get().thenRun(() -> keeper.endAsync(true)));
        });
    }
}

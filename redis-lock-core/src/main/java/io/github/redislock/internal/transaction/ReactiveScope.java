package io.github.redislock.internal.transaction;

import io.github.redislock.Lease;
import io.github.redislock.LockHandle;
import io.github.redislock.Lockable;
import io.github.redislock.internal.concurrent.Futures;
import io.github.redislock.internal.engine.scope.Enlistment;
import io.github.redislock.internal.engine.scope.Owner;
import io.github.redislock.internal.engine.scope.Scope;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.transaction.reactive.TransactionContext;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/** One subscription to locked work: it holds the lock from the subscription to the end, and through any commit. */
public final class ReactiveScope {

    private final Owner owner;
    private final @Nullable Enlistment enteredIn;
    private final CompletableFuture<LockHandle> handle;
    private final boolean single;

    /** The transactions that began under this scope and are not known to have ended. */
    private final Set<Enlistment> beneath = ConcurrentHashMap.newKeySet();

    private ReactiveScope(ContextView context, Lockable lockable, Duration maxWait, boolean single) {
        this.enteredIn = ReactiveTransactions.in(context);
        this.owner = Owner.asynchronous(context.hasKey(Owner.class) ? context.get(Owner.class) : null, enteredIn);
        this.handle = owner.enterAsync(lockable, maxWait);
        this.single = single;
    }

    /**
     * Returns the work under its lock.
     *
     * @param single whether the work gives one value at most
     */
    public static <T> Flux<T> locked(
            Lockable lockable,
            Duration maxWait,
            boolean single,
            Function<Lease, ? extends Publisher<? extends T>> work) {
        return Flux.deferContextual(context -> new ReactiveScope(context, lockable, maxWait, single).run(work));
    }

    private <T> Flux<T> run(Function<Lease, ? extends Publisher<? extends T>> work) {
        Mono<Void> release = Mono.create(sink -> Futures.closeIfAcquired(handle).whenComplete((done, loss) -> {
            if (loss == null) {
                sink.success();
            } else {
                sink.error(Futures.cause(loss));
            }
        }));
        return Mono.fromFuture(handle)
                .flatMapMany(lease -> this.<T>untilLost(owner.lendTo(() -> work.apply(lease)), lease))
                .doOnError(failure -> owner.workFailed())
                .onErrorResume(failure -> release.onErrorMap(loss -> Futures.withSuppressed(failure, loss))
                        .then(Mono.error(failure)))
                .concatWith(release.then(Mono.empty()))
                .doFinally(signal -> Futures.closeIfAcquired(handle));
    }

    /** A loss cancels the work. The release that follows is what reports it. */
    private <T> Flux<T> untilLost(Publisher<? extends T> work, Lease lease) {
        Scope scope = owner.latestScope();
        Mono<Lease> lost = Mono.create(sink -> lease.onLost(() -> {
            if (scope == null || !mustFinish(scope)) {
                sink.success(lease);
            }
        }));
        return Flux.<T>from(work).takeUntilOther(lost).contextWrite(context -> {
            Context ours = context.put(Lease.class, lease).put(Owner.class, owner);
            return scope == null ? ours : new WatchedContext(ours, transaction -> noticed(transaction, scope));
        });
    }

    /** Cancelling these would report a failure for work that is committed. */
    private boolean mustFinish(Scope scope) {
        Enlistment own = scope.transaction();
        return (own != null && own.isCommitting())
                || beneath.stream().anyMatch(transaction -> transaction.isCommitting() && !transaction.hasEnded())
                || (single && scope.hasCommitted());
    }

    private void noticed(TransactionContext context, Scope scope) {
        Enlistment transaction = ReactiveTransactions.in(context);
        if (transaction != null && transaction != enteredIn && beneath.add(transaction)) {
            beneath.removeIf(Enlistment::hasEnded);
            scope.lendTo(transaction);
        }
    }
}

package io.github.redislock.transaction;

import io.github.redislock.Lease;
import io.github.redislock.LockDeadlockException;
import io.github.redislock.LockException;
import io.github.redislock.LockHandle;
import io.github.redislock.Lockable;
import io.github.redislock.internal.concurrent.Futures;
import io.github.redislock.internal.engine.scope.Owner;
import io.github.redislock.internal.engine.scope.Scope;
import io.github.redislock.internal.transaction.BlockingTransactions;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A lock around one call of a method, for a framework that works as {@code @RedisLocked} does. It takes the lock outside
 * all other advice, before the method's transaction has begun, and calls {@link #enterBody} inside all of it.
 */
public final class MethodLock {

    private final Lease lease;

    /** Null if the {@code RedisLock} is not this library's. */
    private final @Nullable Scope scope = Owner.current().latestScope();

    private MethodLock(Lease lease) {
        this.lease = lease;
    }

    /** Does the same as {@link Lockable#call}, and throws the same. The work must call {@link #enterBody}. */
    public static <T> T call(Lockable lockable, Duration maxWait, Function<MethodLock, T> work) {
        return Owner.current().enterAndMove(() -> lockable.call(maxWait, lease -> work.apply(new MethodLock(lease))));
    }

    /**
     * Holds the lock until the work's own stage has completed. Cancelling the result ends the wait, but not that stage,
     * since the work behind it would go on without the lock.
     *
     * @param onThisThread whether this thread waits for the lock and starts the work, in place of a callback thread
     * @param ifNotAcquired gives the result in place of the work, from the exception with which the wait ended
     */
    public static CompletableFuture<@Nullable Object> callAsync(
            Lockable lockable,
            Duration maxWait,
            boolean onThisThread,
            Function<MethodLock, CompletionStage<?>> work,
            Function<Throwable, CompletionStage<?>> ifNotAcquired) {
        Owner owner = Owner.asynchronous(Owner.lent(), null);
        CompletableFuture<LockHandle> handle = owner.enterAsync(lockable, maxWait);
        if (onThisThread) {
            handle.exceptionally(failure -> null).join();
        }
        CompletableFuture<@Nullable Object> result = new CompletableFuture<>();
        handle.<CompletionStage<?>>handle((lease, failure) -> failure == null
                        ? owner.lendTo(() -> work.apply(new MethodLock(lease)))
                        : ifNotAcquired.apply(Futures.cause(failure)))
                .thenCompose(CompletionStage::toCompletableFuture)
                .whenComplete((value, failure) -> {
                    if (failure != null) {
                        owner.workFailed();
                    }
                })
                .whenComplete((value, failure) -> Futures.closeIfAcquired(handle)
                        .whenComplete((released, loss) -> {
                            if (failure != null) {
                                result.completeExceptionally(Futures.withSuppressed(failure, loss));
                            } else if (loss != null) {
                                result.completeExceptionally(Futures.cause(loss));
                            } else {
                                result.complete(value);
                            }
                        }));
        result.whenComplete((value, failure) -> {
            if (result.isCancelled()) {
                handle.cancel(false);
            }
        });
        return result;
    }

    /** Returns the lease under which the method runs. */
    public Lease lease() {
        return lease;
    }

    /**
     * Gives the lock to the transaction that this thread is now in, if any, which keeps it until it ends.
     *
     * @throws LockDeadlockException if a suspended transaction keeps one of its keys for earlier work
     * @throws LockException if that transaction has a snapshot from before the lock, on MySQL or MariaDB
     */
    public void enterBody() {
        if (scope != null) {
            scope.moveTo(BlockingTransactions.current());
        }
    }
}

package io.github.redislock.annotation;

import static java.util.Objects.requireNonNull;

import io.github.redislock.Lease;
import io.github.redislock.LockBusyException;
import io.github.redislock.LockHandle;
import io.github.redislock.Lockable;
import io.github.redislock.internal.concurrent.Futures;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicBoolean;
import lombok.SneakyThrows;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;

/** One call of an annotated method, with the lock that it needs. */
@Slf4j
record LockedCall(ProxyMethodInvocation invocation, Lockable lockable, Duration maxWait) {

    @Nullable
    Object blocking(boolean skipIfBusy) {
        AtomicBoolean entered = new AtomicBoolean();
        try {
            return lockable.call(maxWait, lease -> {
                        entered.set(true);
                        return Optional.ofNullable(proceed(lease));
                    })
                    .orElse(null);
        } catch (LockBusyException busy) {
            if (!skipIfBusy || entered.get()) { // If the body threw it, it is about some other lock.
                throw busy;
            }
            log.debug("Skipped {}: {}", invocation.getMethod().getName(), busy.getMessage());
            return null;
        }
    }

    CompletableFuture<@Nullable Object> stage(boolean onThisThread) {
        Started started = start(onThisThread);
        CompletableFuture<@Nullable Object> result = new CompletableFuture<>();
        CompletableFuture<CompletableFuture<?>> work =
                started.returned.thenApply(stage -> ((CompletionStage<?>) stage).toCompletableFuture());
        work.thenCompose(running -> running)
                .whenComplete((value, failure) -> started.release().whenComplete((released, loss) -> {
                    if (failure != null) {
                        result.completeExceptionally(withSuppressed(failure, loss));
                    } else if (loss != null) {
                        result.completeExceptionally(withSuppressed(loss, null));
                    } else {
                        result.complete(value);
                    }
                }));
        result.whenComplete((value, failure) -> {
            if (result.isCancelled()) {
                started.handle.cancel(false);
                work.thenAccept(running -> running.cancel(true));
            }
        });
        return result;
    }

    /** Asks for the lock, and calls the method once it is won. */
    Started start(boolean onThisThread) {
        CompletableFuture<LockHandle> handle = lockable.acquireAsync(maxWait);
        if (onThisThread) {
            handle.exceptionally(failure -> null).join();
        }
        return new Started(
                handle,
                handle.thenApply(lease -> requireNonNull(
                        proceed(lease), "A @RedisLocked method returned null for its future or publisher")));
    }

    static Throwable withSuppressed(Throwable failure, @Nullable Throwable loss) {
        Throwable primary = Futures.cause(failure);
        if (loss != null) {
            primary.addSuppressed(Futures.cause(loss));
        }
        return primary;
    }

    /** A clone, because a publisher calls the method again for each subscriber. */
    @SneakyThrows
    private @Nullable Object proceed(Lease lease) {
        return CurrentLease.proceed(invocation.invocableClone(), lease);
    }

    /** An asynchronous call: its wait for the lock, and then what the method returned. */
    record Started(CompletableFuture<LockHandle> handle, CompletableFuture<Object> returned) {

        /** Withdraws the waiter, or releases once the method itself has returned. Only the first call reports a loss. */
        CompletableFuture<Void> release() {
            handle.cancel(false);
            return handle.isCompletedExceptionally()
                    ? CompletableFuture.completedFuture(null)
                    : returned.handle((value, failure) -> handle.join()).thenCompose(LockHandle::closeAsync);
        }
    }
}

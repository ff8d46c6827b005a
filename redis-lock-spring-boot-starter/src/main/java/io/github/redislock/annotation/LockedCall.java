package io.github.redislock.annotation;

import static java.util.Objects.requireNonNull;

import io.github.redislock.Lease;
import io.github.redislock.LockBusyException;
import io.github.redislock.LockHandle;
import io.github.redislock.Lockable;
import io.github.redislock.internal.concurrent.Futures;
import io.github.redislock.internal.engine.scope.Owner;
import io.github.redislock.internal.engine.scope.Scope;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import lombok.SneakyThrows;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;

/** One call of an annotated method, with the lock that it needs. */
record LockedCall(LockedMethod method, ProxyMethodInvocation invocation, Lockable lockable, Duration maxWait) {

    /**
     * What the advice around a call tells the advice at its body.
     *
     * @param scope null if the {@code RedisLock} is not this library's
     */
    record Held(Lease lease, @Nullable Scope scope) {

        static final String ATTRIBUTE = Held.class.getName();

        /** The value of that attribute where the condition was false. */
        static final String NO_LOCK = "no lock";
    }

    @Nullable
    Object blocking() {
        AtomicBoolean entered = new AtomicBoolean();
        Ticks.Tick tick = method.tick();
        try {
            Optional<Object> result = Owner.current()
                    .enterAndMove(() -> lockable.call(maxWait, lease -> {
                        entered.set(true);
                        return Optional.ofNullable(tick == null ? proceed(lease) : proceedOnce(tick, lease));
                    }));
            if (!entered.get()) {
                throw method.lock.mocked();
            }
            return result.orElse(null);
        } catch (LockBusyException busy) {
            // If the body threw it, it is about some other lock.
            if (method.whenBusy == null || entered.get() || !WhenBusy.appliesTo(busy)) {
                throw busy;
            }
            return method.whenBusy.result(invocation, busy);
        }
    }

    CompletableFuture<@Nullable Object> stage(boolean onThisThread) {
        CallerContext caller = CallerContext.capture();
        Owner owner = Owner.asynchronous(Owner.lent(), null);
        CompletableFuture<LockHandle> handle = owner.enterAsync(lockable, maxWait);
        if (onThisThread) {
            handle.exceptionally(failure -> null).join();
        }
        CompletableFuture<CompletableFuture<?>> work = handle.thenApply(lease -> {
            Object stage = owner.lendTo(() -> caller.call(() -> proceed(lease)));
            return ((CompletionStage<?>) requireResult(stage)).toCompletableFuture();
        });
        CompletableFuture<@Nullable Object> result = new CompletableFuture<>();
        work.exceptionally(failure -> insteadOf(handle, failure, caller))
                .thenCompose(running -> running)
                .whenComplete((value, failure) -> release(handle).whenComplete((released, loss) -> {
                    if (failure != null) {
                        result.completeExceptionally(Futures.withSuppressed(failure, loss));
                    } else if (loss != null) {
                        result.completeExceptionally(Futures.cause(loss));
                    } else {
                        result.complete(value);
                    }
                }));
        // The method's own future is not cancelled: that would end it, and the lock, while the work behind it goes on.
        result.whenComplete((value, failure) -> {
            if (result.isCancelled()) {
                handle.cancel(false);
            }
        });
        return result;
    }

    static Object requireResult(@Nullable Object result) {
        return requireNonNull(result, "A @RedisLocked method returned null for its future or publisher");
    }

    private CompletableFuture<?> insteadOf(
            CompletableFuture<LockHandle> handle, Throwable failure, CallerContext caller) {
        WhenBusy whenBusy = method.whenBusy;
        if (whenBusy == null || !handle.isCompletedExceptionally() || !WhenBusy.appliesTo(Futures.cause(failure))) {
            return CompletableFuture.failedFuture(failure);
        }
        Object stage = caller.call(() -> whenBusy.result(invocation, (LockBusyException) Futures.cause(failure)));
        return ((CompletionStage<?>) requireResult(stage)).toCompletableFuture();
    }

    private @Nullable Object proceedOnce(Ticks.Tick tick, Lease lease) {
        if (!tick.claim(method.lock.get(), lease.key())) {
            return null;
        }
        try {
            return proceed(lease);
        } finally {
            tick.ended(method.lock.get(), lease.key());
        }
    }

    private static CompletableFuture<Void> release(CompletableFuture<LockHandle> handle) {
        return handle.isCompletedExceptionally()
                ? CompletableFuture.completedFuture(null)
                : handle.join().closeAsync();
    }

    /** A clone, because advice further out may retry, and the original would then skip what it had passed. */
    @SneakyThrows
    private @Nullable Object proceed(Lease lease) {
        invocation.setUserAttribute(
                Held.ATTRIBUTE, new Held(lease, Owner.current().latestScope()));
        Object result = invocation.invocableClone().proceed();
        if (method.style == ResultStyle.FUTURE_ON_ASYNC_THREAD && result instanceof Future<?> work) {
            try {
                work.get();
            } catch (ExecutionException | CancellationException failure) {
                return result; // Spring asks for it next, and passes the failure on.
            }
        }
        return result;
    }
}

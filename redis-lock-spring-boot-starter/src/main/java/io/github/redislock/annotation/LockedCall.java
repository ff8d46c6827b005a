package io.github.redislock.annotation;

import static java.util.Objects.requireNonNull;

import io.github.redislock.LockBusyException;
import io.github.redislock.Lockable;
import io.github.redislock.transaction.MethodLock;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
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
record LockedCall(
        LockedMethod method, ProxyMethodInvocation invocation, List<String> keys, Lockable lockable, Duration maxWait) {

    /** The attribute in which the advice around a call gives the advice at its body the {@link MethodLock}. */
    static final String ATTRIBUTE = MethodLock.class.getName();

    /** Its value where the condition was false. */
    static final String NO_LOCK = "no lock";

    @Nullable
    Object blocking() {
        Ticks ticks = method.ticks();
        if (ticks == null) {
            return underTheLock();
        }
        // A decorator may change keys, so the job goes by those that its lock really has. The body re-enters that lock.
        String name = Collections.min(lockable.keys().isEmpty() ? keys : lockable.keys());
        ticks.runIfDue(new Arrival(
                method.lock.undecorated(),
                name,
                lockable,
                maxWait,
                this::underTheLock,
                busy -> requireNonNull(method.whenBusy).result(invocation, busy),
                after -> method.callAgain(invocation, after)));
        return null;
    }

    private @Nullable Object underTheLock() {
        AtomicBoolean entered = new AtomicBoolean();
        try {
            Optional<Object> result = MethodLock.call(lockable, maxWait, lock -> {
                entered.set(true);
                return Optional.ofNullable(proceed(lock));
            });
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
        return MethodLock.callAsync(
                lockable,
                maxWait,
                onThisThread,
                lock -> (CompletionStage<?>) requireResult(caller.call(() -> proceed(lock))),
                failure -> insteadOf(failure, caller));
    }

    static Object requireResult(@Nullable Object result) {
        return requireNonNull(result, "A @RedisLocked method returned null for its future or publisher");
    }

    private CompletionStage<?> insteadOf(Throwable failure, CallerContext caller) {
        WhenBusy whenBusy = method.whenBusy;
        return whenBusy == null || !WhenBusy.appliesTo(failure)
                ? CompletableFuture.failedFuture(failure)
                : (CompletionStage<?>)
                        requireResult(caller.call(() -> whenBusy.result(invocation, (LockBusyException) failure)));
    }

    /** A clone, because advice further out may retry, and the original would then skip what it had passed. */
    @SneakyThrows
    private @Nullable Object proceed(MethodLock lock) {
        invocation.setUserAttribute(ATTRIBUTE, lock);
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

package io.github.redislock.annotation;

import io.github.redislock.Lease;
import io.github.redislock.LockBusyException;
import io.github.redislock.transaction.ReactiveLocks;
import io.github.redislock.transaction.ReactiveMethodLock;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import lombok.SneakyThrows;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.aop.ProxyMethodInvocation;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The two pieces of advice for a method that returns a publisher or suspends. Only this class needs Reactor. */
final class ReactiveCalls {

    private ReactiveCalls() {}

    static Object locked(LockedCall call) {
        LockedMethod method = call.method();
        CallerContext caller = CallerContext.capture();
        WhenBusy whenBusy = method.whenBusy;
        Flux<Object> locked = whenBusy == null
                ? lock(call, () -> {})
                : Flux.defer(() -> {
                    AtomicBoolean entered = new AtomicBoolean();
                    return lock(call, () -> entered.set(true))
                            .onErrorResume(failure -> !entered.get() && WhenBusy.appliesTo(failure), busy -> {
                                Object instead =
                                        caller.call(() -> whenBusy.result(call.invocation(), (LockBusyException) busy));
                                return instead == null ? Flux.empty() : publisher(method, instead);
                            });
                });
        return asDeclared(method, locked.contextWrite(context -> context.put(CallerContext.class, caller)));
    }

    /** Calls the method at subscription, which is when a reactive transaction around it has begun. */
    static Object body(LockedMethod method, ProxyMethodInvocation invocation) {
        return asDeclared(
                method,
                Flux.deferContextual(context ->
                        ReactiveMethodLock.<Object>body(lease -> context.get(CallerContext.class)
                                .call(() -> method.isKotlin()
                                        ? coroutine(method, invocation, lease)
                                        : publisher(method, proceed(method, invocation.invocableClone(), lease))))));
    }

    private static Flux<Object> lock(LockedCall call, Runnable onEntry) {
        Function<Lease, Publisher<?>> work = lease -> {
            onEntry.run();
            return publisher(call.method(), proceed(call.invocation()));
        };
        return call.method().style == ResultStyle.MONO
                ? ReactiveLocks.<Object>mono(call.lockable(), call.maxWait(), work.andThen(Mono::from))
                        .flux()
                : ReactiveLocks.flux(call.lockable(), call.maxWait(), work);
    }

    private static Flux<Object> coroutine(LockedMethod method, ProxyMethodInvocation invocation, Lease lease) {
        Coroutines coroutine = new Coroutines(lease);
        Object result = method.suspending
                ? proceed(method, invocation.invocableClone(coroutine.inContext(invocation.getArguments())), lease)
                : coroutine.inContext(LockedCall.requireResult(proceed(method, invocation.invocableClone(), lease)));
        return ReactiveMethodLock.outlastingCancellation(publisher(method, result), coroutine::ended);
    }

    /** A {@code Mono}'s value is held back until the release, so that a loss can still turn it into an error. */
    private static Object asDeclared(LockedMethod method, Flux<Object> result) {
        return switch (method.style) {
            case MONO -> result.singleOrEmpty();
            case FLOW -> Coroutines.toFlow(result);
            default -> result;
        };
    }

    private static Publisher<?> publisher(LockedMethod method, @Nullable Object result) {
        Object present = LockedCall.requireResult(result);
        return method.style == ResultStyle.FLOW ? Coroutines.toPublisher(present) : (Publisher<?>) present;
    }

    /** A clone, because the method is called again for each subscriber. */
    @SneakyThrows
    private static @Nullable Object proceed(ProxyMethodInvocation invocation) {
        return invocation.invocableClone().proceed();
    }

    @SneakyThrows
    private static @Nullable Object proceed(LockedMethod method, MethodInvocation invocation, Lease lease) {
        return CurrentLease.proceed(new CurrentLease.Call(method, lease), invocation);
    }
}

package io.github.redislock.annotation;

import io.github.redislock.Lease;
import io.github.redislock.internal.transaction.ReactiveScope;
import lombok.SneakyThrows;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.aop.ProxyMethodInvocation;
import reactor.core.publisher.Flux;

/** The two pieces of advice for a method that returns a publisher. Only this class needs Reactor. */
final class ReactiveCalls {

    private ReactiveCalls() {}

    static Object locked(LockedCall call) {
        CallerContext caller = CallerContext.capture();
        Flux<Object> locked = ReactiveScope.<Object>locked(
                        call.lockable(),
                        call.maxWait(),
                        call.method().style == ResultStyle.MONO,
                        lease -> publisher(proceed(call.invocation())))
                .contextWrite(context -> context.put(CallerContext.class, caller));
        return asDeclared(call.method(), locked);
    }

    /** Calls the method at subscription, which is when a reactive transaction around it has begun. */
    static Object body(LockedMethod method, ProxyMethodInvocation invocation) {
        return asDeclared(
                method,
                Flux.deferContextual(context -> ReactiveScope.<Object>body(lease ->
                        publisher(context.get(CallerContext.class).call(() -> proceed(method, invocation, lease))))));
    }

    /** A {@code Mono}'s value is held back until the release, so that a loss can still turn it into an error. */
    private static Object asDeclared(LockedMethod method, Flux<Object> result) {
        return method.style == ResultStyle.MONO ? result.singleOrEmpty() : result;
    }

    private static Publisher<?> publisher(@Nullable Object result) {
        return (Publisher<?>) LockedCall.requireResult(result);
    }

    /** A clone, because the method is called again for each subscriber. */
    @SneakyThrows
    private static @Nullable Object proceed(ProxyMethodInvocation invocation) {
        return invocation.invocableClone().proceed();
    }

    @SneakyThrows
    private static @Nullable Object proceed(LockedMethod method, ProxyMethodInvocation invocation, Lease lease) {
        return CurrentLease.proceed(method, invocation.invocableClone(), lease);
    }
}

package io.github.redislock.annotation;

import static java.util.Objects.requireNonNull;

import io.github.redislock.transaction.MethodLock;
import lombok.RequiredArgsConstructor;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;

/**
 * Runs inside all other advice, where the method's transaction has begun or been suspended. So it can give the lock to
 * the transaction that the body really runs in, whatever the propagation and the transaction manager.
 */
@RequiredArgsConstructor
final class BodyAdvice implements MethodInterceptor {

    private final LockedMethods methods;

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        LockedMethod method = methods.of(invocation);
        ProxyMethodInvocation call = (ProxyMethodInvocation) invocation;
        Object attribute = call.getUserAttribute(LockedCall.ATTRIBUTE);
        if (LockedCall.NO_LOCK.equals(attribute)) {
            return CurrentLease.proceed(null, invocation);
        } else if (method.style.isReactive()) {
            return ReactiveCalls.body(method, call);
        }
        MethodLock lock = (MethodLock) requireNonNull(attribute);
        lock.enterBody();

        Object result = CurrentLease.proceed(new CurrentLease.Call(method, lock.lease()), invocation);
        // A declared type such as Object tells start-up nothing. Failing here still rolls the transaction back.
        if (method.style == ResultStyle.BLOCKING
                && result != null
                && DeferredWork.is(result.getClass())
                && result.getClass() != method.method.getReturnType()) {
            throw method.problem(ResultStyle.cannotFollow(result.getClass()));
        }
        return result;
    }
}

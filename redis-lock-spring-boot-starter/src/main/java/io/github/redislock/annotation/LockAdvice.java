package io.github.redislock.annotation;

import java.time.Duration;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.Environment;

/** Takes the lock. It goes outside the transaction advice, so that the lock comes before a connection or a snapshot. */
final class LockAdvice implements MethodInterceptor {

    private static final Duration DEFAULT_WAIT = Duration.ofSeconds(3);

    private final LockedMethods methods;
    private final Duration defaultWait;

    LockAdvice(LockedMethods methods, Environment environment) {
        this.methods = methods;
        this.defaultWait =
                Binder.get(environment).bind("lock.max-wait", Duration.class).orElse(DEFAULT_WAIT);
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        LockedMethod method = methods.of(invocation);
        ProxyMethodInvocation proxied = (ProxyMethodInvocation) invocation;
        LockedCall call = method.call(proxied, defaultWait);
        if (call == null) {
            proxied.setUserAttribute(LockedCall.ATTRIBUTE, LockedCall.NO_LOCK);
            return invocation.proceed();
        }

        return switch (method.style) {
            case BLOCKING, FUTURE_ON_ASYNC_THREAD -> call.blocking();
            case STAGE -> call.stage(false);
            case STAGE_ON_ASYNC_THREAD -> call.stage(true);
            case MONO, FLUX, FLOW -> ReactiveCalls.locked(call);
        };
    }
}

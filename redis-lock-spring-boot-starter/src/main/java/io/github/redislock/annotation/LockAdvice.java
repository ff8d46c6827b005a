package io.github.redislock.annotation;

import io.github.redislock.RedisLock;
import java.time.Duration;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.Environment;
import org.springframework.util.function.SingletonSupplier;

/** Takes the lock. It goes outside the transaction advice, so that the lock comes before a connection or a snapshot. */
final class LockAdvice implements MethodInterceptor {

    private static final Duration DEFAULT_WAIT = Duration.ofSeconds(3);

    private final LockedMethods methods;
    private final Supplier<RedisLock> lock;
    private final Duration defaultWait;

    /** Asks {@code beans} for nothing until an annotated method is called. */
    LockAdvice(LockedMethods methods, BeanFactory beans, Environment environment) {
        this.methods = methods;
        this.lock = SingletonSupplier.of(() -> beans.getBean(RedisLock.class))::obtain;
        this.defaultWait =
                Binder.get(environment).bind("lock.max-wait", Duration.class).orElse(DEFAULT_WAIT);
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) {
        LockedMethod method = methods.of(invocation);
        LockedCall call = new LockedCall(
                method,
                (ProxyMethodInvocation) invocation,
                method.lockable(lock.get(), invocation.getArguments()),
                method.maxWait(defaultWait));
        return switch (method.style) {
            case BLOCKING -> call.blocking();
            case STAGE -> call.stage(false);
            case STAGE_ON_ASYNC_THREAD -> call.stage(true);
            case MONO, FLUX -> ReactiveCalls.locked(call);
        };
    }
}

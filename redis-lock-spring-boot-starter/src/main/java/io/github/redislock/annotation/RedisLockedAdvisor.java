package io.github.redislock.annotation;

import io.github.redislock.RedisLock;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.aopalliance.aop.Advice;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Pointcut;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.StaticMethodMatcherPointcut;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.core.MethodClassKey;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.function.SingletonSupplier;

/** Applies {@link RedisLocked}, and checks each use of it when its bean is made. The starter registers it. */
public final class RedisLockedAdvisor implements PointcutAdvisor, BeanPostProcessor, Ordered {

    /** Outside the transaction advice, so that the lock is taken before a connection or a snapshot is. */
    private static final int ORDER = Ordered.LOWEST_PRECEDENCE - 100;

    private final Map<MethodClassKey, LockedMethod> methods = new ConcurrentHashMap<>();
    private final ConfigurableBeanFactory beans;
    private final Supplier<RedisLock> lock;
    private final Supplier<Duration> defaultWait;

    /** Asks {@code beans} and {@code defaultWait} for nothing until an annotated method is called. */
    public RedisLockedAdvisor(ConfigurableBeanFactory beans, Supplier<Duration> defaultWait) {
        this.beans = beans;
        this.lock = SingletonSupplier.of(() -> beans.getBean(RedisLock.class))::obtain;
        this.defaultWait = SingletonSupplier.of(defaultWait)::obtain;
    }

    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        Class<?> type = ClassUtils.getUserClass(bean);
        if (AnnotationUtils.isCandidateClass(type, RedisLocked.class)) {
            for (Method method :
                    ReflectionUtils.getUniqueDeclaredMethods(type, ReflectionUtils.USER_DECLARED_METHODS)) {
                if (LockedMethod.annotationOn(method) != null) {
                    describe(method, type);
                }
            }
        }
        return bean;
    }

    @Override
    public Pointcut getPointcut() {
        return new StaticMethodMatcherPointcut() {
            @Override
            public boolean matches(Method method, Class<?> type) {
                return LockedMethod.annotationOn(AopUtils.getMostSpecificMethod(method, type)) != null;
            }
        };
    }

    @Override
    public Advice getAdvice() {
        return (MethodInterceptor) this::intercept;
    }

    @Override
    public int getOrder() {
        return ORDER;
    }

    private @Nullable Object intercept(MethodInvocation invocation) throws Throwable {
        Object target = invocation.getThis();
        Class<?> type =
                target == null ? invocation.getMethod().getDeclaringClass() : AopProxyUtils.ultimateTargetClass(target);
        LockedMethod method = describe(invocation.getMethod(), type);
        LockedCall call = new LockedCall(
                (ProxyMethodInvocation) invocation,
                method.lockable(lock.get(), invocation.getArguments()),
                method.maxWait(defaultWait));
        return switch (method.style) {
            case BLOCKING -> call.blocking(method.skipIfBusy);
            case STAGE -> call.stage(false);
            case STAGE_ON_ASYNC_THREAD -> call.stage(true);
            case MONO -> ReactiveCalls.mono(call);
            case FLUX -> ReactiveCalls.flux(call);
        };
    }

    private LockedMethod describe(Method method, Class<?> type) {
        return methods.computeIfAbsent(
                new MethodClassKey(method, type),
                key -> new LockedMethod(
                        AopUtils.getMostSpecificMethod(method, type),
                        type,
                        text -> Objects.toString(beans.resolveEmbeddedValue(text), "")));
    }
}

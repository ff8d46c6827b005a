package io.github.redislock.annotation;

import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import lombok.SneakyThrows;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.ApplicationListener;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.util.ClassUtils;

/** Stops start-up unless every annotated method will really run under its lock. */
@RequiredArgsConstructor
final class ProxyCheck
        implements BeanPostProcessor, SmartInitializingSingleton, ApplicationListener<ContextRefreshedEvent> {

    private record Use(String name, Object bean, LockedMethod method) {}

    private final LockedMethods methods;
    private final ConfigurableListableBeanFactory beans;

    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        checkClass(bean.getClass(), name, beans);
        return bean;
    }

    /** A bean in a circular reference gets its proxy early, and the rest of its creation goes on without it. */
    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        for (LockedMethod method : AopUtils.isAopProxy(bean) ? List.<LockedMethod>of() : methods.in(bean.getClass())) {
            if (ContainerCallbacks.isRegisteredAtCreation(method.method)) {
                throw method.problem("the bean '" + name
                        + "' has no proxy at the end of its creation, so Spring would call this method unlocked. "
                        + "That happens in a circular reference: break it, or make one side @Lazy");
            }
        }
        return bean;
    }

    @Override
    public void afterSingletonsInstantiated() {
        checkAll(beans);
    }

    /** A child context's events come here too, and its beans get no proxy from this one. */
    @Override
    public void onApplicationEvent(ContextRefreshedEvent event) {
        if (event.getApplicationContext() instanceof ConfigurableApplicationContext context
                && context.getBeanFactory() != beans) {
            checkAll(context.getBeanFactory());
        }
    }

    private void checkAll(ConfigurableListableBeanFactory factory) {
        Map<List<Object>, Use> jobs = new HashMap<>();
        for (String name : factory.getSingletonNames()) {
            Object bean = factory.getSingleton(name);
            if (bean != null && !(bean instanceof FactoryBean) && !isMock(bean)) {
                Class<?> type = AopProxyUtils.ultimateTargetClass(bean);
                checkClass(type, name, factory).forEach(method -> {
                    checkProxy(method, bean, name);
                    method.checkBeans();
                    method.job().ifPresent(job -> checkJob(jobs, job, new Use(name, bean, method)));
                });
            }
        }
        for (String name : factory.getBeanDefinitionNames()) {
            Class<?> later = factory.containsSingleton(name)
                            || factory.getBeanDefinition(name).isAbstract()
                    ? null
                    : factory.getType(name, false);
            if (later != null) {
                checkClass(later, name, factory).forEach(LockedMethod::checkBeans);
            }
        }
    }

    private List<LockedMethod> checkClass(Class<?> type, String name, ConfigurableListableBeanFactory factory) {
        List<LockedMethod> found = methods.in(type);
        for (LockedMethod method : found) {
            ContainerCallbacks.refuse(
                    method, factory.containsBeanDefinition(name) ? factory.getMergedBeanDefinition(name) : null);
        }
        return found;
    }

    private static void checkJob(Map<List<Object>, Use> jobs, List<Object> job, Use use) {
        Use other = ScopedProxyUtils.isScopedTarget(use.name()) ? null : jobs.putIfAbsent(job, use);
        if (other != null && (other.bean() != use.bean() || !other.method().equals(use.method()))) {
            throw use.method()
                    .problem("in the bean '" + use.name() + "' it is the same job as "
                            + other.method().method.getName() + " in the bean '"
                            + other.name()
                            + "', and each would take the other's ticks. Give each job a name of its own. To keep two from overlapping, "
                            + "have both take one more lock in their bodies");
        }
    }

    private static void checkProxy(LockedMethod method, Object bean, String name) {
        if (!isAdvised(bean)) {
            throw method.problem(
                    "the bean '" + name
                            + "' has no proxy, so it would run unlocked. A bean gets none if it is registered as a finished object, "
                            + "lives in a child context, or is needed by a post-processor or an advisor. Let Spring make it, and inject it there with @Lazy");
        }
        boolean reachable = !AopUtils.isJdkDynamicProxy(bean)
                || method.onType
                || Stream.of(bean.getClass().getMethods())
                        .anyMatch(exposed -> AopUtils.getMostSpecificMethod(exposed, method.type)
                                .getName()
                                .equals(method.method.getName()));
        if (!reachable) {
            throw method.problem("the bean '" + name
                    + "' has a proxy for its interfaces only, and none of them declares this method");
        }
    }

    private static boolean isAdvised(@Nullable Object bean) {
        return bean instanceof Advised proxy
                && (Stream.of(proxy.getAdvisors()).anyMatch(advisor -> advisor.getAdvice() instanceof LockAdvice)
                        || !proxy.getTargetSource().isStatic() // Its targets are beans too, and are made later.
                        || isAdvised(AopProxyUtils.getSingletonTarget(bean)));
    }

    /** A test's mock has the annotations of its class, but no body to protect. */
    @SneakyThrows
    private boolean isMock(Object bean) {
        String mockito = "org.mockito.Mockito";
        ClassLoader loader = bean.getClass().getClassLoader();
        if (isAdvised(bean)
                || methods.in(AopProxyUtils.ultimateTargetClass(bean)).isEmpty()
                || !ClassUtils.isPresent(mockito, loader)) {
            return false;
        }
        Method details = ClassUtils.forName(mockito, loader).getMethod("mockingDetails", Object.class);
        return (Boolean) details.getReturnType().getMethod("isMock").invoke(details.invoke(null, bean));
    }
}

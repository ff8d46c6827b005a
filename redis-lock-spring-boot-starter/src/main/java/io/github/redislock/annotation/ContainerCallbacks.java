package io.github.redislock.annotation;

import java.lang.reflect.Method;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.Aware;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.ClassUtils;

/** Knows the methods that Spring calls on a bean itself, where no proxy can add a lock. */
final class ContainerCallbacks {

    private static final Set<String> LIFECYCLE = Set.of("PostConstruct", "PreDestroy");
    private static final Set<String> INJECTION = Set.of("Autowired", "Inject", "Resource", "Value");

    private ContainerCallbacks() {}

    /** Throws if the method is one. A type's annotation is about the bean's work, and is not meant for these. */
    static void refuse(LockedMethod locked, @Nullable BeanDefinition definition) {
        if (!locked.onType && isOne(locked.method, locked.type, definition)) {
            throw locked.problem(
                    "Spring calls this method on the bean itself, as it makes or destroys it, so it would run unlocked. Inject "
                            + "RedisLock and lock in its body, or move start-up work to an @EventListener for ApplicationReadyEvent");
        }
    }

    static boolean isOne(Method method, Class<?> type, @Nullable BeanDefinition definition) {
        return isAnnotated(method, name -> LIFECYCLE.contains(name) || INJECTION.contains(name))
                || (method.getParameterCount() == 0
                        && lifecycleMethods(type, definition).contains(method.getName()))
                || isAwareCallback(method, type);
    }

    /** Tells whether Spring keeps the bean that it has at the end of its creation, to call this method later. */
    static boolean isRegisteredAtCreation(Method method) {
        return isAnnotated(
                method,
                name -> name.startsWith("Schedule") || (name.endsWith("Listener") && !name.endsWith("EventListener")));
    }

    private static boolean isAnnotated(Method method, Predicate<String> simpleName) {
        return MergedAnnotations.from(method, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY).stream()
                .anyMatch(annotation -> simpleName.test(annotation.getType().getSimpleName()));
    }

    private static boolean isAwareCallback(Method method, Class<?> type) {
        return ClassUtils.getAllInterfacesForClassAsSet(type).stream()
                .anyMatch(implemented ->
                        Aware.class.isAssignableFrom(implemented) && ClassUtils.hasMethod(implemented, method));
    }

    private static Set<String> lifecycleMethods(Class<?> type, @Nullable BeanDefinition definition) {
        Set<String> names = new HashSet<>();
        if (InitializingBean.class.isAssignableFrom(type)) {
            names.add("afterPropertiesSet");
        }
        String[] destroy = null;
        if (definition instanceof AbstractBeanDefinition bean) {
            names.addAll(List.of(Objects.requireNonNullElse(bean.getInitMethodNames(), new String[0])));
            destroy = bean.getDestroyMethodNames();
        }
        boolean inferred = destroy == null
                ? AutoCloseable.class.isAssignableFrom(type)
                : List.of(destroy).contains(AbstractBeanDefinition.INFER_METHOD);
        if (DisposableBean.class.isAssignableFrom(type)) {
            names.add("destroy");
        } else if (inferred && (definition == null || !definition.isPrototype())) {
            names.add(ClassUtils.hasMethod(type, "close") ? "close" : "shutdown");
        }
        names.addAll(destroy == null ? List.of() : List.of(destroy));
        return names;
    }
}

package io.github.redislock.annotation;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.aopalliance.intercept.MethodInvocation;
import org.springframework.aop.ClassFilter;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.StaticMethodMatcherPointcut;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.MethodClassKey;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.util.ClassUtils;
import org.springframework.util.ConcurrentReferenceHashMap;
import org.springframework.util.ReflectionUtils;

/** The annotated methods of an application, each parsed once. It is also the pointcut that selects them. */
@RequiredArgsConstructor
final class LockedMethods extends StaticMethodMatcherPointcut {

    private final Map<MethodClassKey, LockedMethod> methods = new ConcurrentHashMap<>();
    private final Map<Class<?>, List<LockedMethod>> byType = new ConcurrentReferenceHashMap<>();
    private final ConfigurableListableBeanFactory beans;

    @Override
    public ClassFilter getClassFilter() {
        return type -> !in(type).isEmpty();
    }

    @Override
    public boolean matches(Method method, Class<?> type) {
        return Placement.of(implementation(method, type), type) != null;
    }

    /** Returns the annotated methods of a class. Throws, naming the method, if one of them cannot work. */
    List<LockedMethod> in(Class<?> type) {
        return byType.computeIfAbsent(ClassUtils.getUserClass(type), this::find);
    }

    LockedMethod of(MethodInvocation invocation) {
        Object target = invocation.getThis();
        return of(
                invocation.getMethod(),
                target == null
                        ? invocation.getMethod().getDeclaringClass()
                        : AopProxyUtils.ultimateTargetClass(target));
    }

    private LockedMethod of(Method method, Class<?> type) {
        return methods.computeIfAbsent(new MethodClassKey(method, type), key -> {
            Method implementation = implementation(method, type);
            return new LockedMethod(implementation, type, requireNonNull(Placement.of(implementation, type)), beans);
        });
    }

    private List<LockedMethod> find(Class<?> type) {
        if (!AnnotationUtils.isCandidateClass(type, RedisLocked.class)) {
            return List.of();
        }
        List<LockedMethod> found = Stream.concat(
                        Stream.of(ReflectionUtils.getAllDeclaredMethods(type)),
                        ClassUtils.getAllInterfacesForClassAsSet(type).stream()
                                .flatMap(implemented -> Stream.of(implemented.getMethods())))
                .filter(ReflectionUtils.USER_DECLARED_METHODS::matches)
                .map(method -> implementation(method, type))
                .distinct()
                .filter(method -> Placement.of(method, type) != null)
                .map(method -> of(method, type))
                .toList();
        if (found.isEmpty() && type.isAnnotationPresent(RedisLocked.class)) {
            throw new IllegalStateException("@RedisLocked on " + type.getName()
                    + " covers nothing: on a type it applies to the public methods that the type "
                    + "itself declares. Override the inherited methods that need the lock");
        }
        UnlockedCalls.refuse(type, found);
        return found;
    }

    private static Method implementation(Method method, Class<?> type) {
        return AopUtils.getMostSpecificMethod(method, type);
    }
}

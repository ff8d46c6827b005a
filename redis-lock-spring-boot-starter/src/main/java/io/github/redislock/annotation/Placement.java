package io.github.redislock.annotation;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Where the annotation that covers a method was written.
 *
 * @param declaration the method whose parameter names the keys use
 * @param onType whether it was written on a type, and not on this method
 */
record Placement(RedisLocked annotation, Method declaration, boolean onType) {

    /** Finds it for a method as {@code type} implements it. */
    static @Nullable Placement of(Method method, Class<?> type) {
        if (isKotlinOverload(method)) {
            return null;
        }
        // A proxy, such as a repository, declares every method anew. What counts is where the application did.
        boolean generated = Proxy.isProxyClass(method.getDeclaringClass());
        List<Method> declarations = new ArrayList<>(generated ? List.of() : List.of(method));
        // A base class can supply the body for an interface that only its subclass implements.
        for (Class<?> implemented : ClassUtils.getAllInterfacesForClassAsSet(type)) {
            if (generated || !implemented.isAssignableFrom(method.getDeclaringClass())) {
                Stream.of(implemented.getMethods())
                        .filter(declared -> isImplementedBy(declared, method, type))
                        .forEach(declarations::add);
            }
        }
        for (Method declaration : declarations) {
            MergedAnnotation<RedisLocked> found = MergedAnnotations.from(
                            declaration, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY)
                    .get(RedisLocked.class);
            if (found.isPresent()) {
                return new Placement(
                        found.synthesize(), found.getSource() instanceof Method source ? source : declaration, false);
            }
        }
        if (!Modifier.isPublic(method.getModifiers())
                || Modifier.isStatic(method.getModifiers())
                || ReflectionUtils.isObjectMethod(method)
                || ContainerCallbacks.isOne(method, type, null)) {
            return null;
        }
        for (Method declaration : declarations) {
            RedisLocked found =
                    AnnotatedElementUtils.findMergedAnnotation(declaration.getDeclaringClass(), RedisLocked.class);
            if (found != null) {
                return new Placement(found, declaration, true);
            }
        }
        return null;
    }

    /** {@code @JvmOverloads} copies the annotation to final methods, which call the real one through the proxy. */
    private static boolean isKotlinOverload(Method method) {
        return Modifier.isFinal(method.getModifiers())
                && KotlinDetector.isKotlinType(method.getDeclaringClass())
                && Stream.of(method.getDeclaringClass().getDeclaredMethods())
                        .anyMatch(real -> real.getName().equals(method.getName())
                                && !Modifier.isFinal(real.getModifiers())
                                && !real.isSynthetic()
                                && real.getParameterCount() > method.getParameterCount()
                                && Arrays.equals(real.getAnnotations(), method.getAnnotations())
                                && hasDefaultArguments(real));
    }

    private static boolean hasDefaultArguments(Method method) {
        return Stream.of(method.getDeclaringClass().getDeclaredMethods())
                .anyMatch(other -> other.getName().equals(method.getName() + "$default"));
    }

    private static boolean isImplementedBy(Method declared, Method method, Class<?> type) {
        return declared.getName().equals(method.getName())
                && declared.getParameterCount() == method.getParameterCount()
                && IntStream.range(0, method.getParameterCount())
                        .allMatch(i -> parameter(declared, i, type) == parameter(method, i, type));
    }

    private static Class<?> parameter(Method method, int index, Class<?> type) {
        return ResolvableType.forMethodParameter(method, index, type).toClass();
    }
}

package io.github.redislock.annotation;

import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Finds annotated methods on the stack that were entered past their proxy, and so hold no lock of their own. */
final class SelfCalls {

    private static final StackWalker STACK = StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);

    /** For each class, the methods with a body that carry the annotation themselves, and are not just covered by a type's. */
    private static final ClassValue<List<Method>> ANNOTATED = new ClassValue<>() {
        @Override
        protected List<Method> computeValue(Class<?> type) {
            if (!AnnotationUtils.isCandidateClass(type, RedisLocked.class)
                    || Proxy.isProxyClass(type)
                    || ClassUtils.getUserClass(type) != type) {
                return List.of();
            }
            return Stream.of(ReflectionUtils.getDeclaredMethods(type))
                    .filter(method ->
                            !method.isSynthetic() && AnnotatedElementUtils.hasAnnotation(method, RedisLocked.class))
                    .toList();
        }
    };

    private SelfCalls() {}

    /** Tells whether an annotated method has been entered since {@code locked} was, other than by {@code super}. */
    static boolean occurredUnder(LockedMethod locked) {
        Set<Method> seen = new HashSet<>();
        return STACK.walk(frames -> frames.skip(2)
                .takeWhile(frame -> frame.getDeclaringClass() != CurrentLease.class)
                .flatMap(frame ->
                        ANNOTATED.get(frame.getDeclaringClass()).stream().filter(method -> isIn(method, frame)))
                .anyMatch(method -> !seen.add(method) || !isVersionOf(locked, method)));
    }

    private static boolean isIn(Method method, StackWalker.StackFrame frame) {
        return method.getName().equals(frame.getMethodName())
                && method.getReturnType() == frame.getMethodType().returnType()
                && Arrays.equals(
                        method.getParameterTypes(), frame.getMethodType().parameterArray());
    }

    private static boolean isVersionOf(LockedMethod locked, Method method) {
        return method.equals(locked.method)
                || (method.getDeclaringClass().isAssignableFrom(locked.type)
                        && AopUtils.getMostSpecificMethod(method, locked.type).equals(locked.method));
    }
}

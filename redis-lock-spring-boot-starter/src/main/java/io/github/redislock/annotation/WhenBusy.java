package io.github.redislock.annotation;

import io.github.redislock.LockBusyException;
import io.github.redislock.LockDeadlockException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import lombok.AccessLevel;
import lombok.RequiredArgsConstructor;
import lombok.SneakyThrows;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** What a method gives in place of a {@link LockBusyException}: an empty result, or that of its fallback. */
@Slf4j
@RequiredArgsConstructor(access = AccessLevel.PRIVATE)
final class WhenBusy {

    private final Method method;
    private final @Nullable Method fallback;

    /** Returns null if the method just throws. */
    static @Nullable WhenBusy of(Method method, Class<?> type, ResultStyle style, boolean skip, String fallback) {
        if (!fallback.isEmpty()) {
            return new WhenBusy(method, findFallback(method, type, fallback));
        } else if (!skip) {
            return null;
        }
        Class<?> result = ResolvableType.forMethodReturnType(method, type).toClass();
        boolean empty = result == void.class
                || result == Optional.class
                || result.getName().equals("kotlin.Unit")
                || (style.isReactive() && (style != ResultStyle.MONO || !KotlinDetector.isSuspendingFunction(method)));
        if (!empty) {
            throw new IllegalArgumentException(
                    "skipIfBusy needs a result that can be empty: void, Optional, Mono, Flux or Flow. Otherwise name a fallback");
        }
        return new WhenBusy(method, null);
    }

    /** A deadlock is no reason to skip: the caller holds other locks, and should let them go. */
    static boolean appliesTo(Throwable failure) {
        return failure instanceof LockBusyException && !(failure instanceof LockDeadlockException);
    }

    /** Returns null for nothing, which a publisher makes empty. */
    @SneakyThrows
    @Nullable
    Object result(ProxyMethodInvocation invocation, LockBusyException busy) {
        if (fallback == null) {
            log.debug("Skipped {}: {}", method.getName(), busy.getMessage());
            return method.getReturnType() == Optional.class ? Optional.empty() : null;
        }
        List<@Nullable Object> arguments = new ArrayList<>(Arrays.asList(invocation.getArguments()));
        if (fallback.getParameterCount() > arguments.size()) {
            arguments.add(ownParameters(method).size(), busy);
        }
        // Through the proxy where that is possible, so that the fallback's own advice applies.
        boolean proxied = fallback.getDeclaringClass().isInstance(invocation.getProxy())
                && (fallback.getModifiers() & (Modifier.PRIVATE | Modifier.FINAL)) == 0;
        return AopUtils.invokeJoinpointUsingReflection(
                proxied ? invocation.getProxy() : invocation.getThis(), fallback, arguments.toArray());
    }

    private static Method findFallback(Method method, Class<?> type, String name) {
        List<Class<?>> same = ownParameters(method);
        List<Class<?>> withCause =
                Stream.concat(same.stream(), Stream.of(LockBusyException.class)).toList();
        ResolvableType result = ResolvableType.forMethodReturnType(method, type);
        return Stream.of(ReflectionUtils.getUniqueDeclaredMethods(type, ReflectionUtils.USER_DECLARED_METHODS))
                .filter(candidate -> candidate.getName().equals(name) && !candidate.equals(method))
                .filter(candidate ->
                        KotlinDetector.isSuspendingFunction(candidate) == KotlinDetector.isSuspendingFunction(method))
                .filter(candidate -> List.of(same, withCause).contains(ownParameters(candidate)))
                .filter(candidate -> ClassUtils.isAssignable(
                        result.toClass(),
                        ResolvableType.forMethodReturnType(candidate, type).toClass()))
                .max(Comparator.comparingInt(Method::getParameterCount))
                .orElseThrow(() -> new IllegalArgumentException("there is no fallback '" + name
                        + "' with the same result and the same parameters, which a LockBusyException may follow"));
    }

    /** Leaves out the continuation of a suspending function. */
    private static List<Class<?>> ownParameters(Method method) {
        return List.of(method.getParameterTypes())
                .subList(0, method.getParameterCount() - (KotlinDetector.isSuspendingFunction(method) ? 1 : 0));
    }
}

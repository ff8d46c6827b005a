package io.github.redislock.annotation;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.springframework.aop.support.AopUtils;
import org.springframework.asm.Type;
import org.springframework.util.ReflectionUtils;

/** Finds a method with no lock that calls an annotated one on {@code this}, which passes the proxy by. */
final class UnlockedCalls {

    private final Class<?> type;
    private final List<LockedMethod> annotated;

    /** What each method of the class calls on {@code this}. */
    private final Map<Method, List<Method>> callees = new HashMap<>();

    private final Set<Method> takeALock = new HashSet<>();

    private UnlockedCalls(Class<?> type, List<LockedMethod> annotated) {
        this.type = type;
        this.annotated = annotated;
        List<Method> all = List.of(ReflectionUtils.getAllDeclaredMethods(type));
        Map<String, List<Method>> bySignature = all.stream().collect(Collectors.groupingBy(UnlockedCalls::signature));
        Map<Class<?>, Map<String, Set<String>>> byClass = new HashMap<>();
        for (Method caller : all) {
            Set<String> calls = byClass.computeIfAbsent(caller.getDeclaringClass(), CallsOnThis::in)
                    .getOrDefault(signature(caller), Set.of());
            if (calls.contains(CallsOnThis.TAKES_A_LOCK)) {
                takeALock.add(caller);
            }
            callees.put(
                    caller,
                    calls.stream()
                            .flatMap(call -> bySignature.getOrDefault(call, List.of()).stream())
                            .filter(callee ->
                                    !isPrivate(callee) || callee.getDeclaringClass() == caller.getDeclaringClass())
                            .map(callee -> isPrivate(callee) ? callee : AopUtils.getMostSpecificMethod(callee, type))
                            .toList());
        }
    }

    /** Throws if the class has one. Only what its bytecode shows plainly is found. */
    static void refuse(Class<?> type, List<LockedMethod> locked) {
        // A type's annotation covers every way in, so its methods are free to call each other.
        List<LockedMethod> annotated =
                locked.stream().filter(method -> !method.onType).toList();
        if (!annotated.isEmpty() && !Proxy.isProxyClass(type)) {
            UnlockedCalls calls = new UnlockedCalls(type, annotated);
            calls.callees.keySet().stream().filter(calls::isAWayIn).forEach(calls::follow);
        }
    }

    /** Goes on through helpers and the bodies of lambdas, until some lock is taken. */
    private void follow(Method entry) {
        Set<Method> reached = new HashSet<>(Set.of(entry));
        for (Deque<Method> open = new ArrayDeque<>(reached); !open.isEmpty(); ) {
            Method caller = open.remove();
            if (!takeALock.contains(caller) && Placement.of(caller, type) == null) {
                for (Method callee : callees.getOrDefault(caller, List.of())) {
                    refuseIfAnnotated(entry, callee);
                    if (!Modifier.isPublic(callee.getModifiers()) && reached.add(callee)) {
                        open.add(callee);
                    }
                }
            }
        }
    }

    private void refuseIfAnnotated(Method entry, Method callee) {
        for (LockedMethod locked : annotated) {
            if (locked.method.equals(callee)) {
                throw locked.problem(entry.getDeclaringClass().getSimpleName() + "." + entry.getName()
                        + " calls it through 'this', which passes the proxy by, so it would run unlocked. Move it to another "
                        + "bean, call it on this bean injected with @Lazy, or inject RedisLock and lock in the caller");
            }
        }
    }

    /** A final method runs on the proxy itself. One that is not public is a helper if the class calls it. */
    private boolean isAWayIn(Method method) {
        int modifiers = method.getModifiers();
        if (Modifier.isStatic(modifiers) || method.isSynthetic()) {
            return false;
        } else if (isPrivate(method)) {
            return ContainerCallbacks.isOne(method, type, null);
        }
        return !Modifier.isFinal(modifiers)
                && AopUtils.getMostSpecificMethod(method, type).equals(method)
                && (Modifier.isPublic(modifiers)
                        || callees.values().stream().noneMatch(called -> called.contains(method)));
    }

    private static boolean isPrivate(Method method) {
        return Modifier.isPrivate(method.getModifiers());
    }

    private static String signature(Method method) {
        return method.getName() + Type.getMethodDescriptor(method);
    }
}

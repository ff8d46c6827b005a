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
import org.springframework.aop.support.AopUtils;
import org.springframework.asm.Type;
import org.springframework.util.ReflectionUtils;

/** Finds a method with no lock that calls an annotated one on {@code this}, which passes the proxy by. */
final class UnlockedCalls {

    private UnlockedCalls() {}

    /** Throws if the class has one. Only what its bytecode shows plainly is found. */
    static void refuse(Class<?> type, List<LockedMethod> locked) {
        // A type's annotation covers every way in, so its methods are free to call each other.
        List<LockedMethod> annotated =
                locked.stream().filter(method -> !method.onType).toList();
        if (annotated.isEmpty() || Proxy.isProxyClass(type)) {
            return;
        }
        List<Method> all = List.of(ReflectionUtils.getAllDeclaredMethods(type));
        Map<Class<?>, Map<String, Set<String>>> byClass = new HashMap<>();
        for (Method entry :
                all.stream().filter(method -> isEnteredUnlocked(method, type)).toList()) {
            Set<Method> reached = new HashSet<>();
            for (Deque<Method> open = new ArrayDeque<>(List.of(entry)); !open.isEmpty(); ) {
                Method caller = open.remove();
                Set<String> calls = byClass.computeIfAbsent(caller.getDeclaringClass(), CallsOnThis::in)
                        .getOrDefault(signature(caller), Set.of());
                for (Method callee : all.stream()
                        .filter(method -> calls.contains(signature(method)))
                        .toList()) {
                    if (Modifier.isPrivate(callee.getModifiers())) {
                        if (callee.getDeclaringClass() == caller.getDeclaringClass() && reached.add(callee)) {
                            open.add(callee); // A helper, or the body of a lambda.
                        }
                    } else {
                        refuseIfAnnotated(entry, AopUtils.getMostSpecificMethod(callee, type), annotated);
                    }
                }
            }
        }
    }

    private static void refuseIfAnnotated(Method entry, Method callee, List<LockedMethod> annotated) {
        for (LockedMethod locked : annotated) {
            if (locked.method.equals(callee)) {
                throw locked.problem(entry.getDeclaringClass().getSimpleName() + "." + entry.getName()
                        + " calls it through 'this', which passes the proxy by, so it would run unlocked. Move it to another "
                        + "bean, call it on this bean injected with @Lazy, or inject RedisLock and lock in its body");
            }
        }
    }

    /** A final method runs on the proxy itself. A private one is entered from outside only if Spring calls it. */
    private static boolean isEnteredUnlocked(Method method, Class<?> type) {
        int modifiers = method.getModifiers();
        if (Modifier.isStatic(modifiers) || method.isSynthetic() || method.getDeclaringClass() == Object.class) {
            return false;
        } else if (Modifier.isPrivate(modifiers)) {
            return ContainerCallbacks.isOne(method, type, null);
        }
        return !Modifier.isFinal(modifiers)
                && AopUtils.getMostSpecificMethod(method, type).equals(method)
                && Placement.of(method, type) == null;
    }

    private static String signature(Method method) {
        return method.getName() + Type.getMethodDescriptor(method);
    }
}

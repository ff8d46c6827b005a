package io.github.redislock.annotation;

import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.util.ClassUtils;

/** Finds annotated methods on the stack that were entered past their proxy, and so hold no lock of their own. */
final class SelfCalls {

    /** Frames are fetched in batches, and this many reach from the body of a locked method to its proxy in one. */
    private static final int USUAL_DEPTH = 10;

    private static final StackWalker STACK =
            StackWalker.getInstance(Set.of(StackWalker.Option.RETAIN_CLASS_REFERENCE), USUAL_DEPTH);

    /** The methods of a class that have one name, and those of them that carry the annotation themselves. */
    private record Namesakes(int count, List<Method> annotated) {}

    /** For each class, the names under which it has an annotated method. A type's annotation does not count. */
    private static final ClassValue<Map<String, Namesakes>> ANNOTATED = new ClassValue<>() {
        @Override
        protected Map<String, Namesakes> computeValue(Class<?> type) {
            Map<String, Namesakes> found = new HashMap<>();
            if (AnnotationUtils.isCandidateClass(type, RedisLocked.class)
                    && !Proxy.isProxyClass(type)
                    && ClassUtils.getUserClass(type) == type) {
                Stream.of(type.getDeclaredMethods())
                        .collect(Collectors.groupingBy(Method::getName))
                        .forEach((name, all) -> found.put(
                                name,
                                new Namesakes(
                                        all.size(),
                                        all.stream()
                                                .filter(method -> !method.isSynthetic()
                                                        && AnnotatedElementUtils.hasAnnotation(
                                                                method, RedisLocked.class))
                                                .toList())));
                found.values().removeIf(namesakes -> namesakes.annotated().isEmpty());
            }
            return found;
        }
    };

    private SelfCalls() {}

    /** Tells whether an annotated method has been entered since {@code locked} was, other than by {@code super}. */
    static boolean occurredUnder(LockedMethod locked) {
        return STACK.walk(stack -> {
            List<Method> seen = new ArrayList<>(1);
            Method method = null;
            for (Iterator<StackWalker.StackFrame> frames = stack.skip(2).iterator(); frames.hasNext(); ) {
                StackWalker.StackFrame frame = frames.next();
                Class<?> type = frame.getDeclaringClass();
                boolean proxyCalledIt = method != null && type == AopUtils.class;
                if (proxyCalledIt || type == CurrentLease.class) {
                    return false;
                }
                method = annotatedIn(frame);
                if (method != null && (seen.contains(method) || !isVersionOf(locked, method))) {
                    return true;
                } else if (method != null) {
                    seen.add(method);
                }
            }
            return false;
        });
    }

    /** A frame's name costs little and its signature a lot, so that is read only to tell overloads apart. */
    private static @Nullable Method annotatedIn(StackWalker.StackFrame frame) {
        Map<String, Namesakes> byName = ANNOTATED.get(frame.getDeclaringClass());
        Namesakes namesakes = byName.isEmpty() ? null : byName.get(frame.getMethodName());
        if (namesakes == null || namesakes.count() == 1) {
            return namesakes == null ? null : namesakes.annotated().get(0);
        }
        MethodType signature = frame.getMethodType();
        return namesakes.annotated().stream()
                .filter(method ->
                        signature.equals(MethodType.methodType(method.getReturnType(), method.getParameterTypes())))
                .findFirst()
                .orElse(null);
    }

    private static boolean isVersionOf(LockedMethod locked, Method method) {
        return method.equals(locked.method)
                || (method.getDeclaringClass().isAssignableFrom(locked.type)
                        && AopUtils.getMostSpecificMethod(method, locked.type).equals(locked.method));
    }
}

package io.github.redislock.annotation;

import java.lang.reflect.Method;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Async;
import org.springframework.util.ClassUtils;

/** How a method says that its work is over. */
enum ResultStyle {
    BLOCKING,
    STAGE,
    /** An {@code @Async} method, whose body must stay on the thread that its executor gave it. */
    STAGE_ON_ASYNC_THREAD,
    /** An {@code @Async} method with a plain {@code Future}, for which that thread is about to wait anyway. */
    FUTURE_ON_ASYNC_THREAD,
    MONO,
    FLUX,
    /** A Kotlin function that returns a {@code Flow} and does not suspend. */
    FLOW;

    /** Throws for a result whose work would go on after the lock was released. */
    static ResultStyle of(Method method, Class<?> type) {
        ResolvableType result = ResolvableType.forMethodReturnType(method, type);
        ResultStyle style = of(result.toClass(), method, type);
        boolean suspending = KotlinDetector.isSuspendingFunction(method);
        if ((suspending || style == FLOW)
                && !(KotlinDetector.isKotlinReflectPresent()
                        && ClassUtils.isPresent("kotlinx.coroutines.reactor.MonoKt", type.getClassLoader()))) {
            throw new IllegalArgumentException(
                    "coroutines need kotlin-reflect and kotlinx-coroutines-reactor on the class path");
        }
        boolean followed = suspending ? style == FLOW : style != BLOCKING;
        DeferredWork.in(followed ? result.getGeneric() : result).ifPresent(deferred -> {
            throw new IllegalArgumentException(cannotFollow(deferred));
        });
        if (suspending) { // Inside a proxy, Spring shows such a function as a publisher.
            return style == FLOW ? FLUX : MONO;
        }
        return style;
    }

    static String cannotFollow(Class<?> deferred) {
        return "the lock cannot follow a " + deferred.getSimpleName()
                + " to its end, so its work would run after the release. Return a finished "
                + "result, or declare a CompletionStage, CompletableFuture, Mono or Flux of one";
    }

    boolean isReactive() {
        return this == MONO || this == FLUX || this == FLOW;
    }

    private static ResultStyle of(Class<?> result, Method method, Class<?> type) {
        boolean async = AnnotatedElementUtils.hasAnnotation(method, Async.class)
                || AnnotatedElementUtils.hasAnnotation(type, Async.class);
        if (result == CompletionStage.class || result == CompletableFuture.class) {
            return async ? STAGE_ON_ASYNC_THREAD : STAGE;
        } else if (async && Future.class.isAssignableFrom(result)) {
            return FUTURE_ON_ASYNC_THREAD;
        }
        return switch (result.getName()) { // By name, so that Reactor stays optional.
            case "reactor.core.publisher.Mono" -> MONO;
            case "reactor.core.publisher.Flux" -> FLUX;
            case "kotlinx.coroutines.flow.Flow" -> FLOW;
            default -> BLOCKING;
        };
    }
}

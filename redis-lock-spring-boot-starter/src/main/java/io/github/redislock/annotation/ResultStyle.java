package io.github.redislock.annotation;

import java.lang.reflect.Method;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Async;

/** How a method says that its work is over. */
enum ResultStyle {
    BLOCKING,
    STAGE,
    /** An {@code @Async} method, whose body must stay on the thread that its executor gave it. */
    STAGE_ON_ASYNC_THREAD,
    MONO,
    FLUX;

    /** Throws for a result whose work would go on after the lock was released. */
    static ResultStyle of(Method method, Class<?> type) {
        if (KotlinDetector.isSuspendingFunction(method)) {
            throw new IllegalArgumentException("the lock cannot follow a suspending function to its end");
        }
        ResolvableType result = ResolvableType.forMethodReturnType(method, type);
        ResultStyle style = of(result.toClass(), method, type);
        DeferredWork.in(style == BLOCKING ? result : result.getGeneric()).ifPresent(deferred -> {
            throw new IllegalArgumentException(cannotFollow(deferred));
        });
        return style;
    }

    static String cannotFollow(Class<?> deferred) {
        return "the lock cannot follow a " + deferred.getSimpleName()
                + " to its end, so its work would run after the release. Return a finished "
                + "result, or declare a CompletionStage, CompletableFuture, Mono or Flux of one";
    }

    boolean isReactive() {
        return this == MONO || this == FLUX;
    }

    private static ResultStyle of(Class<?> result, Method method, Class<?> type) {
        if (result == CompletionStage.class || result == CompletableFuture.class) {
            boolean async = AnnotatedElementUtils.hasAnnotation(method, Async.class)
                    || AnnotatedElementUtils.hasAnnotation(type, Async.class);
            return async ? STAGE_ON_ASYNC_THREAD : STAGE;
        }
        return switch (result.getName()) { // By name, so that Reactor stays optional.
            case "reactor.core.publisher.Mono" -> MONO;
            case "reactor.core.publisher.Flux" -> FLUX;
            default -> BLOCKING;
        };
    }
}

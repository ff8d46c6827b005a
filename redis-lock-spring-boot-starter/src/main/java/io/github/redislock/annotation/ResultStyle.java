package io.github.redislock.annotation;

import java.lang.reflect.Method;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ReactiveAdapterRegistry;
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
        Class<?> result = method.getReturnType();
        if (result == CompletionStage.class || result == CompletableFuture.class) {
            boolean async = AnnotatedElementUtils.hasAnnotation(method, Async.class)
                    || AnnotatedElementUtils.hasAnnotation(type, Async.class);
            return async ? STAGE_ON_ASYNC_THREAD : STAGE;
        } else if (result.getName().equals("reactor.core.publisher.Mono")) { // By name, so that Reactor stays optional.
            return MONO;
        } else if (result.getName().equals("reactor.core.publisher.Flux")) {
            return FLUX;
        } else if (Stream.of(Future.class, CompletionStage.class, Flow.Publisher.class)
                        .anyMatch(later -> later.isAssignableFrom(result))
                || ReactiveAdapterRegistry.getSharedInstance().getAdapter(result) != null
                || KotlinDetector.isSuspendingFunction(method)) {
            throw new IllegalArgumentException("the lock cannot follow a " + result.getSimpleName()
                    + " or a suspending function to its end. Return CompletionStage, CompletableFuture, Mono or Flux");
        }
        return BLOCKING;
    }
}

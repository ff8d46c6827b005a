package io.github.redislock.annotation;

import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.Spliterator;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import java.util.concurrent.Future;
import java.util.stream.BaseStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.ResolvableType;

/** Recognises results whose work is still to come when the method returns, and would so run after the release. */
final class DeferredWork {

    private static final List<Class<?>> TYPES = List.of(
            Future.class,
            CompletionStage.class,
            Flow.Publisher.class,
            Callable.class,
            BaseStream.class,
            Iterator.class,
            Spliterator.class);

    /** By name, because their libraries are optional. */
    private static final Set<String> NAMES = Set.of(
            "org.reactivestreams.Publisher",
            "org.springframework.web.context.request.async.DeferredResult",
            "org.springframework.web.context.request.async.WebAsyncTask",
            "org.springframework.web.servlet.mvc.method.annotation.ResponseBodyEmitter",
            "kotlin.Function",
            "kotlin.Lazy",
            "kotlin.sequences.Sequence");

    private static final Set<String> CONTAINERS =
            Set.of("java.util.Optional", "java.lang.Iterable", "java.util.Map", "org.springframework.http.HttpEntity");

    private static final int MAX_DEPTH = 4;

    private static final ClassValue<Boolean> DEFERS = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            return TYPES.stream().anyMatch(deferred -> deferred.isAssignableFrom(type))
                    || isA(type, NAMES)
                    || (type.isInterface() && type.isAnnotationPresent(FunctionalInterface.class))
                    || ReactiveAdapterRegistry.getSharedInstance().getAdapter(type) != null;
        }
    };

    private DeferredWork() {}

    static boolean is(Class<?> type) {
        return DEFERS.get(type);
    }

    /** Returns such a type if the result is one, or is a container of one, such as a {@code ResponseEntity}. */
    static Optional<Class<?>> in(ResolvableType result) {
        return in(result, MAX_DEPTH);
    }

    private static Optional<Class<?>> in(ResolvableType result, int depth) {
        Class<?> type = result.toClass();
        if (is(type)) {
            return Optional.of(type);
        } else if (depth == 0 || !(type.isArray() || isA(type, CONTAINERS))) {
            return Optional.empty();
        }
        return Stream.of(type.isArray() ? new ResolvableType[] {result.getComponentType()} : result.getGenerics())
                .flatMap(content -> in(content, depth - 1).stream())
                .findFirst();
    }

    private static boolean isA(@Nullable Class<?> type, Set<String> names) {
        return type != null
                && (names.contains(type.getName())
                        || isA(type.getSuperclass(), names)
                        || Stream.of(type.getInterfaces()).anyMatch(parent -> isA(parent, names)));
    }
}

package io.github.redislock.annotation;

import io.micrometer.context.ContextRegistry;
import io.micrometer.context.ContextSnapshot;
import io.micrometer.context.ContextSnapshotFactory;
import io.micrometer.context.integration.Slf4jThreadLocalAccessor;
import java.util.concurrent.Callable;
import lombok.SneakyThrows;
import org.jspecify.annotations.Nullable;

/** The caller's thread-locals, for a body that runs on another thread: its MDC, and all that Micrometer knows of, such as the security context. */
record CallerContext(ContextSnapshot registered, ContextSnapshot logging) {

    private static final ContextSnapshotFactory REGISTERED =
            ContextSnapshotFactory.builder().build();

    /** A registry of its own, since adding to the shared one would change what the application propagates elsewhere. */
    private static final ContextSnapshotFactory LOGGING = ContextSnapshotFactory.builder()
            .contextRegistry(new ContextRegistry().registerThreadLocalAccessor(new Slf4jThreadLocalAccessor()))
            .build();

    static CallerContext capture() {
        return new CallerContext(REGISTERED.captureAll(), LOGGING.captureAll());
    }

    @SneakyThrows
    <T extends @Nullable Object> T call(Callable<T> work) {
        return logging.wrap(registered.wrap(work)).call();
    }
}

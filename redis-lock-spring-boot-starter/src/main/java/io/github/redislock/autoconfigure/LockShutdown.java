package io.github.redislock.autoconfigure;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.redislock.LockAdmin;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import lombok.RequiredArgsConstructor;
import org.springframework.context.ApplicationListener;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.ContextClosedEvent;

/**
 * Lets the work under locks finish as the context stops. Locks stay usable until the last bean has been destroyed,
 * and only then are handles waited for, since a bean may close its own when it is destroyed.
 */
@RequiredArgsConstructor
final class LockShutdown implements SmartLifecycle, ApplicationListener<ContextClosedEvent> {

    /** Stops just before connection factories, at zero, which the holders' own work may still need. */
    private static final int PHASE = 1;

    /** A wait that is longer than this has no bound that anyone meant, and would hold up a web server or an executor. */
    private static final Duration UNBOUNDED = Duration.ofDays(365);

    private final List<LockAdmin> locks;
    private final ConfigurableApplicationContext context;
    private final Duration timeout;

    private volatile boolean running;
    private volatile boolean closing;

    /** Whether running work has used up the timeout already. */
    private volatile boolean outlasted;

    @Override
    public void onApplicationEvent(ContextClosedEvent event) {
        // Child contexts' events come here too.
        if (event.getApplicationContext() == context) {
            closing = true;
            locks.forEach(lock -> lock.finishWork(UNBOUNDED).cancel(false));
        }
    }

    @Override
    public void start() {
        locks.forEach(LockAdmin::resume);
        running = true;
    }

    @Override
    public void stop() {
        stop(() -> {});
    }

    @Override
    public void stop(Runnable done) {
        running = false;
        outlasted = true;
        all(lock -> lock.finishWork(timeout))
                .thenRun(() -> {
                    outlasted = false;
                    // A context also stops before a JVM snapshot, which may be restored more than once.
                    if (!running && !closing) {
                        locks.stream().filter(lock -> lock.holders() == 0).forEach(LockAdmin::disconnect);
                    }
                })
                .whenComplete((stopped, failure) -> done.run());
    }

    void awaitHandles() {
        if (closing && !outlasted) {
            all(LockAdmin::drain)
                    .completeOnTimeout(null, timeout.toNanos(), NANOSECONDS)
                    .join();
        }
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    @Override
    public int getPhase() {
        return PHASE;
    }

    private CompletableFuture<Void> all(Function<LockAdmin, CompletableFuture<Void>> step) {
        return CompletableFuture.allOf(locks.stream().map(step).toArray(CompletableFuture<?>[]::new));
    }
}

package io.github.redislock.autoconfigure;

import io.github.redislock.LockAdmin;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import lombok.RequiredArgsConstructor;
import lombok.Setter;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationContextAware;
import org.springframework.context.ApplicationListener;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.ContextClosedEvent;

/** Fails waiters as soon as the context starts to close, and holds its shutdown until the holders have finished. */
@RequiredArgsConstructor
final class LockShutdown implements SmartLifecycle, ApplicationListener<ContextClosedEvent>, ApplicationContextAware {

    /** Stops just before connection factories, at zero, which the holders' own work may still need. */
    private static final int PHASE = 1;

    private final List<LockAdmin> locks;
    private volatile boolean running;

    @Setter
    private @Nullable ApplicationContext applicationContext;

    @Override
    public void onApplicationEvent(ContextClosedEvent event) {
        // Child contexts' events come here too.
        if (event.getApplicationContext() == applicationContext) {
            locks.forEach(LockAdmin::drain);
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
        CompletableFuture.allOf(locks.stream().map(LockAdmin::drain).toArray(CompletableFuture<?>[]::new))
                .thenRun(() -> {
                    // A context also stops before a JVM snapshot, which may be restored more than once.
                    if (!running) {
                        locks.forEach(LockAdmin::disconnect);
                    }
                })
                .whenComplete((stopped, failure) -> done.run());
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    @Override
    public int getPhase() {
        return PHASE;
    }
}

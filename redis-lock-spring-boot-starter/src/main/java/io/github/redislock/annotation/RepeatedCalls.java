package io.github.redislock.annotation;

import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.core.task.TaskRejectedException;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.SchedulingConfigurer;
import org.springframework.scheduling.config.ScheduledTaskRegistrar;
import org.springframework.scheduling.support.ScheduledMethodRunnable;

/** Has the application's own scheduler call a scheduled method once more. Each method has one such call waiting at most. */
@Slf4j
@RequiredArgsConstructor
final class RepeatedCalls implements SchedulingConfigurer, ApplicationListener<ContextClosedEvent> {

    private final ApplicationContext context;
    private final Map<LockedMethod, Future<?>> waiting = new ConcurrentHashMap<>();

    /** Null where scheduling is off, as in a test slice. */
    private volatile @Nullable ScheduledTaskRegistrar tasks;

    @Override
    public void configureTasks(ScheduledTaskRegistrar registrar) {
        tasks = registrar;
    }

    void repeat(LockedMethod method, ProxyMethodInvocation call, Duration after) {
        ScheduledTaskRegistrar registrar = tasks;
        TaskScheduler scheduler = registrar == null ? null : registrar.getScheduler();
        if (registrar == null || scheduler == null) {
            return;
        }
        String qualifier = Ticks.schedulesOf(method.method).iterator().next().scheduler();
        Runnable task = new ScheduledMethodRunnable(
                call.getProxy(), call.getMethod(), qualifier, registrar::getObservationRegistry);
        try {
            Optional.ofNullable(waiting.put(
                            method, scheduler.schedule(task, Instant.now().plus(after))))
                    .ifPresent(earlier -> earlier.cancel(false));
        } catch (TaskRejectedException stopping) {
            log.debug("The scheduler takes no more calls", stopping);
        }
    }

    /** A scheduler that is set to finish its tasks would wait for these. */
    @Override
    public void onApplicationEvent(ContextClosedEvent event) {
        if (event.getApplicationContext().equals(context)) {
            waiting.values().forEach(call -> call.cancel(false));
        }
    }
}

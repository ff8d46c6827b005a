package io.github.redislock.annotation;

import io.micrometer.observation.ObservationRegistry;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import lombok.extern.slf4j.Slf4j;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.core.task.TaskRejectedException;
import org.springframework.scheduling.config.TaskManagementConfigUtils;
import org.springframework.scheduling.config.TaskSchedulerRouter;
import org.springframework.scheduling.support.ScheduledMethodRunnable;

/** Has the application's own scheduler call a scheduled method once more. Each method has one such call waiting at most. */
@Slf4j
final class RepeatedCalls implements ApplicationListener<ContextClosedEvent>, DisposableBean {

    private final ApplicationContext context;
    private final TaskSchedulerRouter schedulers = new TaskSchedulerRouter();
    private final Map<LockedMethod, Future<?>> waiting = new ConcurrentHashMap<>();

    RepeatedCalls(ApplicationContext context) {
        this.context = context;
        schedulers.setBeanFactory(context.getAutowireCapableBeanFactory());
    }

    /** Does nothing where scheduling is off, as in a test slice. */
    void repeat(LockedMethod method, ProxyMethodInvocation call, Duration after) {
        if (!context.containsLocalBean(TaskManagementConfigUtils.SCHEDULED_ANNOTATION_PROCESSOR_BEAN_NAME)) {
            return;
        }
        String scheduler = Ticks.schedulesOf(method.method).iterator().next().scheduler();
        Runnable task = new ScheduledMethodRunnable(
                call.getProxy(), call.getMethod(), scheduler, () -> ObservationRegistry.NOOP);
        try {
            Optional.ofNullable(waiting.put(
                            method, schedulers.schedule(task, Instant.now().plus(after))))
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

    @Override
    public void destroy() {
        schedulers.destroy();
    }
}

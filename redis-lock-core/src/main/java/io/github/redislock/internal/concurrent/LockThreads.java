package io.github.redislock.internal.concurrent;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.redislock.RedisLock;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import lombok.extern.slf4j.Slf4j;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/** The threads of one {@link RedisLock}. They are kept apart so that callers' code can never delay a renewal. */
@Slf4j
public final class LockThreads implements Scheduler, AutoCloseable {

    private final long origin = System.nanoTime();
    private final ScheduledThreadPoolExecutor timer =
            new ScheduledThreadPoolExecutor(1, named("timer"), new ThreadPoolExecutor.DiscardPolicy());
    private final CallbackPool lossNotices = new CallbackPool("redis-lock-loss", this);
    private final CallbackPool completions = new CallbackPool("redis-lock-callback", this);

    public LockThreads() {
        timer.setRemoveOnCancelPolicy(true);
    }

    public static ThreadFactory named(String job) {
        CustomizableThreadFactory factory = new CustomizableThreadFactory("redis-lock-" + job + "-");
        factory.setDaemon(true);
        return factory;
    }

    @Override
    public long now() {
        return System.nanoTime() - origin;
    }

    @Override
    public Timer at(long nanos, Runnable task) {
        Future<?> scheduled = timer.schedule(() -> runGuarded(task), nanos - now(), NANOSECONDS);
        return () -> scheduled.cancel(false);
    }

    public Executor lossNotices() {
        return lossNotices;
    }

    public Executor completions() {
        return completions;
    }

    @Override
    public void close() {
        timer.shutdown();
        // What is due in a moment still runs, since a caller may be waiting on it.
        for (Runnable task : timer.getQueue()) {
            if (task instanceof ScheduledFuture<?> later && later.getDelay(MILLISECONDS) > 50) {
                later.cancel(false);
            }
        }
        lossNotices.close();
        completions.close();
    }

    static void runGuarded(Runnable task) {
        try {
            task.run();
        } catch (Throwable failure) {
            log.error("A lock callback failed", failure);
        }
    }
}

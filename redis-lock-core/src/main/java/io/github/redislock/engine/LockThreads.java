package io.github.redislock.engine;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.redislock.RedisLock;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import lombok.extern.slf4j.Slf4j;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/** The threads of one {@link RedisLock}. They are kept apart so that callers' code can never delay a renewal. */
@Slf4j
public final class LockThreads implements Scheduler, AutoCloseable {

    private static final int CALLBACK_THREADS = 4;

    private final long origin = System.nanoTime();
    private final ScheduledThreadPoolExecutor timer =
            new ScheduledThreadPoolExecutor(1, named("timer"), new ThreadPoolExecutor.DiscardPolicy());
    private final ThreadPoolExecutor lossNotices = new ThreadPoolExecutor(
            CALLBACK_THREADS, CALLBACK_THREADS, 30, SECONDS, new LinkedBlockingQueue<>(), named("loss"));
    private final ForkJoinPool completions;

    public LockThreads() {
        timer.setRemoveOnCancelPolicy(true);
        lossNotices.allowCoreThreadTimeOut(true);
        ClassLoader callersLoader = Thread.currentThread().getContextClassLoader();
        // A fork-join pool adds a thread when a callback blocks on another lock, where a fixed pool would starve.
        completions = new ForkJoinPool(
                Math.max(CALLBACK_THREADS, Runtime.getRuntime().availableProcessors()),
                pool -> {
                    ForkJoinWorkerThread thread = new ForkJoinWorkerThread(pool) {};
                    thread.setName("redis-lock-callback");
                    thread.setContextClassLoader(callersLoader);
                    return thread;
                },
                null,
                true);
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
        return task -> execute(lossNotices, task);
    }

    public Executor completions() {
        return task -> execute(completions, task);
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
        lossNotices.shutdown();
        completions.shutdown();
    }

    private static void execute(Executor pool, Runnable task) {
        try {
            pool.execute(() -> runGuarded(task));
        } catch (RejectedExecutionException closed) {
            runGuarded(task);
        }
    }

    private static void runGuarded(Runnable task) {
        try {
            task.run();
        } catch (RuntimeException e) {
            log.error("A lock callback failed", e);
        }
    }
}

package io.github.redislock.internal.concurrent;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.redislock.RedisLock;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicInteger;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;

/** The threads of one {@link RedisLock}. They are kept apart so that callers' code can never delay a renewal. */
@Slf4j
public final class LockThreads implements Scheduler, AutoCloseable {

    private final long origin = System.nanoTime();
    private final @Nullable ClassLoader applicationLoader =
            Thread.currentThread().getContextClassLoader();
    private final ScheduledThreadPoolExecutor timer =
            new ScheduledThreadPoolExecutor(1, named("timer"), new ThreadPoolExecutor.DiscardPolicy());
    private final DeferredTimers timers = new DeferredTimers(this::now, this::schedule);
    private final CallbackPool lossNotices = new CallbackPool(task -> forCallersCode("redis-lock-loss", task), this);
    private final CallbackPool completions =
            new CallbackPool(task -> forCallersCode("redis-lock-callback", task), this);

    public LockThreads() {
        timer.setRemoveOnCancelPolicy(true);
    }

    /** Makes threads for the lock's own work. */
    public static ThreadFactory named(String job) {
        AtomicInteger count = new AtomicInteger();
        return task -> newThread(
                "redis-lock-" + job + "-" + count.incrementAndGet(), LockThreads.class.getClassLoader(), task);
    }

    /** Makes a thread for callers' code, which has the class loader of whoever made the lock. */
    public Thread forCallersCode(String name, Runnable task) {
        return newThread(name, applicationLoader, task);
    }

    /** Threads start on demand, so they must take nothing from whichever caller happens to need one, such as its tenant. */
    @SuppressWarnings("ThreadPriorityCheck")
    private static Thread newThread(String name, @Nullable ClassLoader loader, Runnable task) {
        ThreadGroup top = requireNonNull(Thread.currentThread().getThreadGroup());
        while (top.getParent() != null) {
            top = top.getParent();
        }
        Thread thread = new Thread(top, task, name, 0, false);
        thread.setContextClassLoader(loader);
        thread.setPriority(Thread.NORM_PRIORITY);
        thread.setDaemon(true);
        return thread;
    }

    @Override
    public long now() {
        return System.nanoTime() - origin;
    }

    @Override
    public Timer at(long nanos, Runnable task) {
        return timers.at(nanos, task);
    }

    private Timer schedule(long nanos, Runnable task) {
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
        timers.setAll();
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

    public static void runGuarded(Runnable task) {
        try {
            task.run();
        } catch (Throwable failure) {
            log.error("A lock callback failed", failure);
        }
    }
}

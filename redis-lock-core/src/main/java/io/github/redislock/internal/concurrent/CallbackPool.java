package io.github.redislock.internal.concurrent;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Runs callers' code on a few threads, and adds more while that code blocks, so that one callback never holds up
 * another for long. A thread for every task would instead turn a mass loss into a hundred thousand threads.
 */
final class CallbackPool implements Executor {

    private static final int USUAL_THREADS = Math.max(4, Runtime.getRuntime().availableProcessors());
    private static final int MAX_THREADS = 2048;
    private static final long CHECK_NANOS = MILLISECONDS.toNanos(5);

    private final Scheduler scheduler;
    private final ThreadPoolExecutor threads;
    private final Map<Thread, Long> busySince = new ConcurrentHashMap<>();
    private final AtomicBoolean watching = new AtomicBoolean();

    CallbackPool(ThreadFactory factory, Scheduler scheduler) {
        this.scheduler = scheduler;
        this.threads = new ThreadPoolExecutor(
                USUAL_THREADS,
                MAX_THREADS,
                10,
                SECONDS,
                new LinkedBlockingQueue<>(),
                factory,
                (task, closed) -> task.run());
        threads.allowCoreThreadTimeOut(true);
    }

    @Override
    public void execute(Runnable task) {
        threads.execute(() -> {
            busySince.put(Thread.currentThread(), scheduler.now());
            LockThreads.runGuarded(task);
            busySince.remove(Thread.currentThread());
        });
        watch();
    }

    void close() {
        threads.shutdown();
    }

    private void watch() {
        if (!watching.get() && watching.compareAndSet(false, true)) {
            scheduler.at(scheduler.now() + CHECK_NANOS, this::resize);
        }
    }

    /** Two threads for each that is stuck, so that a long queue of blocking callbacks is caught up with quickly. */
    private void resize() {
        long now = scheduler.now();
        long stuck = busySince.entrySet().stream()
                .filter(busy -> now - busy.getValue() >= stuckAfter(busy.getKey()))
                .count();
        int size = (int) Math.min(MAX_THREADS, USUAL_THREADS + 2 * stuck);
        if (size < threads.getCorePoolSize() || !threads.getQueue().isEmpty()) {
            threads.setCorePoolSize(size);
        }
        watching.set(false);
        if (!threads.getQueue().isEmpty()) {
            watch();
        }
    }

    /** One that can run may be reading a socket, but may also just be waiting for a core, which more would not help. */
    private static long stuckAfter(Thread thread) {
        Thread.State state = thread.getState();
        return state == Thread.State.RUNNABLE || state == Thread.State.BLOCKED ? 8 * CHECK_NANOS : CHECK_NANOS / 2;
    }
}

package io.github.redislock.internal.memory;

import io.github.redislock.Limits;
import io.github.redislock.internal.concurrent.LockThreads;
import io.github.redislock.internal.concurrent.Scheduler;
import java.util.Comparator;
import java.util.Iterator;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** The time of one in-memory store and all its processes. It runs as real time does, and can also be moved forward. */
public final class SkippableClock {

    private final class Task implements Scheduler.Timer {
        final long due;
        final long number = count.incrementAndGet();
        final Runnable work;
        final Scheduler real;
        volatile Scheduler.@Nullable Timer alarm;

        Task(long due, Runnable work, Scheduler real) {
            this.due = due;
            this.work = work;
            this.real = real;
        }

        void setAlarm() {
            Optional.ofNullable(alarm).ifPresent(Scheduler.Timer::cancel);
            alarm = real.after(due - now(), this::run);
        }

        void run() {
            synchronized (SkippableClock.this) {
                if (tasks.remove(this)) {
                    LockThreads.runGuarded(work);
                }
            }
        }

        @Override
        public void cancel() {
            tasks.remove(this);
            Optional.ofNullable(alarm).ifPresent(Scheduler.Timer::cancel);
        }
    }

    private static final long MAX_NANOS = 10 * Limits.MAX_PERIOD.toNanos();

    private final long origin = System.nanoTime();
    private final AtomicLong count = new AtomicLong();
    private final AtomicLong skipped = new AtomicLong();
    private final NavigableSet<Task> tasks = new ConcurrentSkipListSet<>(
            Comparator.<Task>comparingLong(task -> task.due).thenComparingLong(task -> task.number));

    /** Meanwhile tasks get no alarm. Those that are left then get one. */
    private volatile boolean advancing;

    long now() {
        return System.nanoTime() - origin + skipped.get();
    }

    /** Returns a scheduler that goes by this clock, and uses the threads of a real one. */
    public Scheduler on(Scheduler real) {
        return new Scheduler() {
            @Override
            public long now() {
                return SkippableClock.this.now();
            }

            @Override
            public Timer at(long nanos, Runnable work) {
                Task task = new Task(nanos, work, real);
                tasks.add(task);
                if (!advancing) {
                    task.setAlarm();
                }
                return task;
            }
        };
    }

    /** Runs each task on the way at its own time, so that a lease which renews itself stays held. */
    public synchronized void advance(long nanos) {
        long end = now() + nanos;
        if (end > MAX_NANOS) {
            throw new IllegalArgumentException("time cannot be advanced by more than 36500 days in all");
        }
        advancing = true;
        for (Task next = first(); next != null && next.due <= end; next = first()) {
            skipTo(next.due);
            next.run();
            next.cancel();
        }
        skipTo(end);
        advancing = false;
        tasks.forEach(Task::setAlarm);
    }

    private @Nullable Task first() {
        Iterator<Task> inOrder = tasks.iterator();
        return inOrder.hasNext() ? inOrder.next() : null;
    }

    private void skipTo(long instant) {
        skipped.addAndGet(Math.max(0, instant - now()));
    }
}

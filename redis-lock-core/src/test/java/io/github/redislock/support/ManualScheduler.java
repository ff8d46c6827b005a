package io.github.redislock.support;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.redislock.internal.concurrent.Scheduler;
import java.util.Comparator;
import java.util.PriorityQueue;

/** Time that moves only when told to. */
public final class ManualScheduler implements Scheduler {

    private record Task(long at, long sequence, Runnable work) {}

    private final PriorityQueue<Task> tasks =
            new PriorityQueue<>(Comparator.comparingLong(Task::at).thenComparingLong(Task::sequence));
    private long now = 1;
    private long sequence;

    @Override
    public long now() {
        return now;
    }

    @Override
    public Timer at(long nanos, Runnable work) {
        Task task = new Task(Math.max(now, nanos), sequence++, work);
        tasks.add(task);
        return () -> tasks.remove(task);
    }

    public void afterMillis(long millis, Runnable work) {
        at(now + MILLISECONDS.toNanos(millis), work);
    }

    public void advance(long millis, Runnable afterEachTask) {
        long end = now + MILLISECONDS.toNanos(millis);
        while (!tasks.isEmpty() && tasks.peek().at() <= end) {
            Task task = tasks.remove();
            now = Math.max(now, task.at());
            task.work().run();
            afterEachTask.run();
        }
        now = end;
    }

    /** Moves time without running what is due, as a paused process sees it. */
    public void jump(long millis) {
        now += MILLISECONDS.toNanos(millis);
    }

    public boolean isIdle() {
        return tasks.isEmpty();
    }
}

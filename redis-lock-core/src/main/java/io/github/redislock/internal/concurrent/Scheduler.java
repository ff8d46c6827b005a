package io.github.redislock.internal.concurrent;

/** Monotonic time and short tasks that never block. Injected, so that tests drive leases without sleeping. */
public interface Scheduler {

    /** A scheduled task. Cancelling is best effort, so a task checks that it is still wanted. */
    interface Timer {
        void cancel();
    }

    /** Returns nanoseconds since this scheduler was made, so that instants compare with {@code <}. */
    long now();

    Timer at(long nanos, Runnable task);

    default Timer after(long nanos, Runnable task) {
        return at(now() + nanos, task);
    }
}

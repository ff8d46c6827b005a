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

    /** For log lines that a reply causes. That may be read on the application's I/O thread, which an appender could need. */
    default void soon(Runnable task) {
        after(0, task);
    }
}

package io.github.redislock.internal.concurrent;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.github.redislock.internal.concurrent.Scheduler.Timer;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.LongSupplier;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/**
 * Puts off setting the timers that are not due for a while. Most belong to a lease or a wait that ends within
 * milliseconds, and so never cost a place in the scheduler's queue, nor a turn at its lock.
 */
@RequiredArgsConstructor
final class DeferredTimers {

    /** Sets a timer at once. */
    interface Setter {
        Timer at(long nanos, Runnable task);
    }

    static final long DEFERRAL_NANOS = MILLISECONDS.toNanos(50);

    private final LongSupplier clock;
    private final Setter setter;

    /** The newest of a chain. Whoever starts a chain arranges for it to be set. */
    private final AtomicReference<@Nullable Deferred> newest = new AtomicReference<>();

    Timer at(long nanos, Runnable task) {
        long now = clock.getAsLong();
        if (nanos <= now + 2 * DEFERRAL_NANOS) {
            return setter.at(nanos, task);
        }
        Deferred timer = new Deferred(nanos, task);
        Deferred older;
        do {
            older = newest.get();
            timer.older = older;
        } while (!newest.compareAndSet(older, timer));
        if (older == null) {
            setter.at(now + DEFERRAL_NANOS, this::setAll);
        }
        return timer;
    }

    void setAll() {
        Deferred timer = newest.getAndSet(null);
        while (timer != null) {
            Deferred older = timer.older;
            timer.older = null; // One that lives long must not keep the others from being collected.
            timer.set();
            timer = older;
        }
    }

    private final class Deferred implements Timer {

        private final long dueAt;
        private @Nullable Deferred older;

        /** Null once it is cancelled. */
        @GuardedBy("this")
        private @Nullable Runnable task;

        @GuardedBy("this")
        private @Nullable Timer real;

        Deferred(long dueAt, Runnable task) {
            this.dueAt = dueAt;
            this.task = task;
        }

        synchronized void set() {
            if (task != null) {
                real = setter.at(dueAt, task);
            }
        }

        @Override
        public synchronized void cancel() {
            task = null;
            if (real != null) {
                real.cancel();
            }
        }
    }
}

package io.github.redislock.internal.concurrent;

import static java.util.Comparator.comparingLong;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.github.redislock.internal.concurrent.Scheduler.Timer;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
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

    /** One stays here until it is set or cancelled, so that an Error, such as running out of memory, loses none. */
    private final Queue<Deferred> deferred = new ConcurrentLinkedQueue<>();

    private final AtomicBoolean willBeSet = new AtomicBoolean();

    Timer at(long nanos, Runnable task) {
        if (nanos <= clock.getAsLong() + 2 * DEFERRAL_NANOS) {
            return setter.at(nanos, task);
        }
        Deferred timer = new Deferred(nanos, task);
        deferred.add(timer);
        setAllSoon();
        return timer;
    }

    void setAll() {
        willBeSet.set(false);
        try {
            deferred.removeIf(Deferred::isSettled);
            // In order, since after a pause several may be overdue.
            deferred.stream().sorted(comparingLong(timer -> timer.dueAt)).forEachOrdered(Deferred::set);
            deferred.removeIf(Deferred::isSettled);
        } catch (RuntimeException | Error e) {
            setAllSoon();
            throw e;
        }
    }

    private void setAllSoon() {
        if (!willBeSet.get() && willBeSet.compareAndSet(false, true)) {
            try {
                setter.at(clock.getAsLong() + DEFERRAL_NANOS, this::setAll);
            } catch (RuntimeException | Error e) {
                willBeSet.set(false);
                throw e;
            }
        }
    }

    private final class Deferred implements Timer {

        private final long dueAt;

        /** Null once it is cancelled. */
        @GuardedBy("this")
        private @Nullable Runnable task;

        @GuardedBy("this")
        private @Nullable Timer real;

        Deferred(long dueAt, Runnable task) {
            this.dueAt = dueAt;
            this.task = task;
        }

        synchronized boolean isSettled() {
            return task == null || real != null;
        }

        synchronized void set() {
            if (task != null && real == null) {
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

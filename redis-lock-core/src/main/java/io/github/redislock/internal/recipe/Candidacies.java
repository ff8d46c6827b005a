package io.github.redislock.internal.recipe;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.github.redislock.Leadership;
import io.github.redislock.Limits;
import io.github.redislock.LockedAction;
import io.github.redislock.RedisLock;
import io.github.redislock.SharedLeadership;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiFunction;
import lombok.RequiredArgsConstructor;

/** The leaderships that one lock stands for. They stop with the application, and start again with it. */
@RequiredArgsConstructor
public final class Candidacies {

    private static final long PATIENCE_NANOS = SECONDS.toNanos(1);

    /** Makes a thread with a name. */
    private final BiFunction<String, Runnable, Thread> threads;

    @GuardedBy("this")
    private final Set<Campaign> open = new HashSet<>();

    @GuardedBy("this")
    private boolean stopped;

    public Leadership lead(RedisLock lock, String key, LockedAction<?> work) {
        return add(new Candidacy(lock, Limits.text("key", key), Limits.present("work", work), threads, this::remove));
    }

    public SharedLeadership leadEvenly(RedisLock lock, String group, Collection<String> keys, LockedAction<?> work) {
        return add(new EvenShare(
                lock,
                Limits.text("group", group),
                Limits.sortedKeys(keys),
                Limits.present("work", work),
                threads,
                this::remove));
    }

    public synchronized boolean areStopped() {
        return stopped;
    }

    /** Interrupts each leader's work, and returns the threads that must now end. */
    public synchronized List<Thread> stop() {
        stopped = true;
        return open.stream().flatMap(candidacy -> candidacy.withdraw().stream()).toList();
    }

    public synchronized void start() {
        stopped = false;
        open.forEach(Campaign::stand);
    }

    /** Gives them a moment, so that work which heeds its interrupt hands over before the connections close. */
    public static void awaitEnd(List<Thread> threads) {
        long deadline = System.nanoTime() + PATIENCE_NANOS;
        try {
            for (Thread thread : threads) {
                if (thread != Thread.currentThread()) {
                    NANOSECONDS.timedJoin(thread, deadline - System.nanoTime());
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private synchronized <T extends Campaign> T add(T candidacy) {
        open.add(candidacy);
        if (!stopped) {
            candidacy.stand();
        }
        return candidacy;
    }

    private synchronized void remove(Campaign candidacy) {
        open.remove(candidacy);
    }
}

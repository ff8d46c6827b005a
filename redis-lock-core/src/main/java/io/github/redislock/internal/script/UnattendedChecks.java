package io.github.redislock.internal.script;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.store.LeaseId;
import java.util.Iterator;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Predicate;
import lombok.RequiredArgsConstructor;

/**
 * Looks after the journal's locks that have no holder to do so: named locks and minimum holds.
 *
 * <p>Another process may release one. It then says so, but that message can be missed, so a few are checked every
 * second as well. Otherwise a restart could bring back a lock that was released long ago.
 */
@RequiredArgsConstructor
final class UnattendedChecks {

    private static final long ROUND_NANOS = SECONDS.toNanos(1);
    private static final int MIN_ROUNDS_BETWEEN_CHECKS = 3;
    private static final int CHECKS_A_ROUND = 1000;
    private static final int TIDIED_A_ROUND = 2500;

    /** Redis counts from a little later than this process does. */
    private static final long TIDY_AFTER_NANOS = SECONDS.toNanos(3);

    private final Journal journal;
    private final Scheduler scheduler;

    /** Asks Redis for a lock, and takes it out of the journal if it is gone. */
    private final Consumer<LeaseId> check;

    /** Removes anything that is left in Redis of a lock that has expired. */
    private final Consumer<LeaseId> tidy;

    private final Queue<LeaseRecord> expired = new LinkedBlockingQueue<>(Journal.MAX_UNATTENDED);
    private final Set<String> suspectKeys = ConcurrentHashMap.newKeySet();
    private final AtomicBoolean running = new AtomicBoolean();
    private final AtomicBoolean searching = new AtomicBoolean();
    private volatile boolean stopped;

    /** Makes sure that the rounds go on. They end by themselves when there is nothing to look after. */
    void start() {
        if (!stopped && !running.get() && running.compareAndSet(false, true)) {
            scheduler.after(ROUND_NANOS, this::round);
        }
    }

    void stop() {
        stopped = true;
    }

    /** The journal is not ordered by key. So the larger it is, the longer keys are gathered for one search of it. */
    void recheck(String key) {
        if (suspectKeys.add(key) && searching.compareAndSet(false, true)) {
            scheduler.after(MICROSECONDS.toNanos(journal.size()), () -> {
                searching.set(false);
                Set<String> keys = Set.copyOf(suspectKeys);
                suspectKeys.removeAll(keys);
                recheck(keys::contains);
            });
        }
    }

    void recheck(Predicate<String> keys) {
        journal.unattended()
                .map(LeaseRecord::id)
                .filter(lock -> keys.test(lock.key()))
                .forEach(check);
    }

    private void round() {
        long now = scheduler.now();
        // With many, each is checked less often, so that they all get their turn.
        int rounds = Math.max(MIN_ROUNDS_BETWEEN_CHECKS, journal.unattendedCount() / CHECKS_A_ROUND);
        journal.unattended().forEach(lock -> {
            if (now >= lock.until()) {
                journal.forget(lock.id());
                expired.offer(lock);
            } else if (Math.floorMod(lock.id().owner().hashCode() + now / ROUND_NANOS, rounds) == 0) {
                check.accept(lock.id());
            }
        });
        tidySome(now);
        running.set(false);
        if (journal.unattendedCount() > 0 || !expired.isEmpty()) {
            start();
        }
    }

    private void tidySome(long now) {
        Iterator<LeaseRecord> locks = expired.iterator();
        for (int left = TIDIED_A_ROUND; left > 0 && locks.hasNext(); ) {
            LeaseRecord lock = locks.next();
            if (now >= lock.until() + TIDY_AFTER_NANOS) {
                locks.remove();
                tidy.accept(lock.id());
                left--;
            }
        }
    }
}

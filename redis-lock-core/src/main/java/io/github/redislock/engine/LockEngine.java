package io.github.redislock.engine;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.redislock.LockSettings;
import io.github.redislock.Lockable;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import lombok.AccessLevel;
import lombok.Getter;
import lombok.RequiredArgsConstructor;
import lombok.experimental.Accessors;

/** The locks of one process: a {@link Line} for each key in use, and what the lines share. */
@RequiredArgsConstructor
@Accessors(fluent = true)
@Getter(AccessLevel.PACKAGE)
public final class LockEngine {

    private static final long DRAIN_CHECK_NANOS = MILLISECONDS.toNanos(20);

    private final LockSettings settings;
    private final LockStore store;
    private final Scheduler scheduler;
    private final Cleanups cleanups;
    private final Listeners listeners;
    private final Executor lossNotices;
    private final Executor completions;

    private final Map<String, Line> lines = new ConcurrentHashMap<>();
    private volatile boolean draining;
    private volatile boolean closed;

    /** The command timeout less a little, so that a call has returned, and not just timed out, by its bound. */
    public static long answerNanos(LockSettings settings) {
        long timeout = settings.commandTimeout().toNanos();
        return timeout - Math.min(timeout / 10, MILLISECONDS.toNanos(50));
    }

    public Lockable lockable(String key, Kind kind, int permits) {
        return new KeyedLockable(this, List.of(Arguments.text("key", key)), defaultTerms(kind, permits));
    }

    public Lockable allOf(Collection<String> keys) {
        return new KeyedLockable(this, Arguments.sortedKeys(keys), defaultTerms(Kind.MUTEX, 0));
    }

    /** The key may have come free. */
    public void wake(String key) {
        Line line = lines.get(key);
        if (line != null) {
            line.wake();
        }
    }

    public void wakeAll() {
        lines.values().forEach(Line::wake);
    }

    /** Redis may have dropped the key, so its holders ask now rather than at their next renewal. */
    public void recheck(String key) {
        Line line = lines.get(key);
        if (line != null) {
            line.grants().forEach(Grant::recheck);
        }
    }

    public void recheckAll() {
        lines.keySet().forEach(this::recheck);
    }

    public int holders() {
        return lines.values().stream().mapToInt(line -> line.grants().size()).sum();
    }

    public int waiters() {
        return lines.values().stream().mapToInt(Line::waiting).sum();
    }

    public CompletableFuture<Void> drain() {
        draining = true;
        lines.values().forEach(Line::dismissWaiters);
        CompletableFuture<Void> drained = new CompletableFuture<>();
        completeWhenIdle(drained);
        return drained;
    }

    public void resume() {
        draining = closed;
    }

    public void close() {
        closed = true;
        draining = true;
        for (Line line : lines.values()) {
            line.dismissWaiters();
            line.grants().forEach(grant -> grant.lose(Grant.CLOSED));
        }
    }

    /** The one way in. It yields a hold for each of the sorted keys, or none if the wait ran out on a busy key. */
    CompletableFuture<List<Hold>> acquire(List<String> keys, Terms terms, long waitNanos) {
        return listeners.observe(
                terms.name(),
                () -> {
                    long deadline = scheduler.now() + waitNanos;
                    long answerBy = deadline + answerNanos(settings);
                    return keys.size() == 1
                            ? enqueue(keys.get(0), terms, deadline, answerBy)
                            : new AllOfAcquisition(this, keys, terms, deadline, answerBy).start();
                },
                holds -> !holds.isEmpty());
    }

    CompletableFuture<List<Hold>> enqueue(String key, Terms terms, long deadline, long answerBy) {
        while (true) {
            Line line = lines.computeIfAbsent(key, k -> new Line(this, k));
            Waiter waiter = new Waiter(line, terms, deadline, answerBy);
            if (line.join(waiter)) {
                return waiter;
            }
        }
    }

    private Terms defaultTerms(Kind kind, int permits) {
        return new Terms(kind, permits, settings.lease().toMillis(), true, 0, Terms.UNNAMED);
    }

    private void completeWhenIdle(CompletableFuture<Void> drained) {
        if (lines.isEmpty() || closed) {
            completions.execute(() -> drained.complete(null));
        } else if (!drained.isDone()) {
            scheduler.at(scheduler.now() + DRAIN_CHECK_NANOS, () -> completeWhenIdle(drained));
        }
    }
}

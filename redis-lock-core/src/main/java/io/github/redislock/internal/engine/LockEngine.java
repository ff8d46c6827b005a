package io.github.redislock.internal.engine;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.redislock.LockSettings;
import io.github.redislock.Lockable;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import lombok.AccessLevel;
import lombok.Getter;
import lombok.experimental.Accessors;

/** The locks of one process: a {@link KeyQueue} for each key in use, and what the lines share. */
@Accessors(fluent = true)
@Getter(AccessLevel.PACKAGE)
public final class LockEngine {

    /** At the default lease, two small cores can catch up with this many renewals after a stall of several seconds. */
    static final int MAX_LEASES = 120_000;

    private static final long DRAIN_CHECK_NANOS = MILLISECONDS.toNanos(20);

    private final LockSettings settings;
    private final LockStore store;
    private final Scheduler scheduler;
    private final ReleaseRetrier releases;
    private final Listeners listeners;
    private final Executor lossNotices;
    private final Executor completions;

    private final UnattendedLeases unattended;

    /** The longest that a holder believes in a lease without hearing from Redis. */
    private final long believableNanos;

    private final AtomicInteger leases = new AtomicInteger();
    private final Map<String, KeyQueue> lines = new ConcurrentHashMap<>();
    private volatile boolean draining;
    private volatile boolean closed;

    public LockEngine(
            LockSettings settings,
            LockStore store,
            Scheduler scheduler,
            ReleaseRetrier releases,
            Listeners listeners,
            Executor lossNotices,
            Executor completions) {
        this.settings = settings;
        this.store = store;
        this.scheduler = scheduler;
        this.releases = releases;
        this.listeners = listeners;
        this.lossNotices = lossNotices;
        this.completions = completions;
        long lease = settings.lease().toNanos();
        long grace = grace(settings).toNanos();
        this.believableNanos = grace == 0 ? Long.MAX_VALUE : Math.max(lease, grace);
        this.unattended = new UnattendedLeases(scheduler, Math.max(lease, grace) / 3);
    }

    public static Duration grace(LockSettings settings) {
        return Objects.requireNonNullElse(settings.restartGrace(), settings.lease());
    }

    /** The command timeout less a little, so that a call has returned, and not just timed out, by its bound. */
    public static long answerNanos(LockSettings settings) {
        long timeout = settings.commandTimeout().toNanos();
        return timeout - Math.min(timeout / 10, MILLISECONDS.toNanos(50));
    }

    public UnattendedLeases unattended() {
        return unattended;
    }

    public Lockable lockable(String key, Kind kind, int permits) {
        return new KeyedLockable(this, List.of(Arguments.text("key", key)), defaultTerms(kind, permits));
    }

    public Lockable allOf(Collection<String> keys) {
        return new KeyedLockable(this, Arguments.sortedKeys(keys), defaultTerms(Kind.MUTEX, 0));
    }

    /** The key may have come free. */
    public void wake(String key) {
        KeyQueue line = lines.get(key);
        if (line != null) {
            line.wake();
        }
    }

    public void wakeAll() {
        lines.values().forEach(KeyQueue::wake);
    }

    /** Redis may have dropped the key, so its holders ask now rather than at their next renewal. */
    public void recheck(String key) {
        KeyQueue line = lines.get(key);
        if (line != null) {
            line.grants().forEach(RenewingLease::recheck);
        }
        unattended.recheck(key);
    }

    public void recheckAll() {
        lines.values().forEach(line -> line.grants().forEach(RenewingLease::recheck));
        unattended.recheckAll();
    }

    public int holders() {
        return leases.get();
    }

    public int waiters() {
        return lines.values().stream().mapToInt(KeyQueue::waiting).sum();
    }

    public CompletableFuture<Void> drain() {
        draining = true;
        lines.values().forEach(KeyQueue::dismissWaiters);
        CompletableFuture<Void> drained = new CompletableFuture<>();
        completeWhenIdle(drained);
        return drained;
    }

    public void resume() {
        draining = closed;
    }

    public void close() {
        closed = true;
        unattended.clear();
        draining = true;
        for (KeyQueue line : lines.values()) {
            line.dismissWaiters();
            line.grants().forEach(grant -> grant.lose(RenewingLease.CLOSED));
        }
    }

    /** The one way in. It yields a hold for each of the sorted keys, or none if the wait ran out on a busy key. */
    CompletableFuture<List<LeaseHandle>> acquire(List<String> keys, LockOptions options, long waitNanos) {
        if (isFull()
                || (lines.size() + keys.size() > MAX_LEASES && !lines.keySet().containsAll(keys))) {
            return CompletableFuture.failedFuture(Failures.overloaded(keys.get(0)));
        }
        long deadline = scheduler.now() + waitNanos;
        long answerBy = deadline + answerNanos(settings);
        return keys.size() == 1
                ? enqueue(keys.get(0), options, deadline, answerBy)
                : new AllOfAcquisition(this, keys, options, deadline, answerBy).start();
    }

    boolean isFull() {
        return leases.get() >= MAX_LEASES;
    }

    CompletableFuture<List<LeaseHandle>> enqueue(String key, LockOptions options, long deadline, long answerBy) {
        while (true) {
            KeyQueue line = lines.computeIfAbsent(key, k -> new KeyQueue(this, k));
            Waiter waiter = new Waiter(line, options, deadline, answerBy);
            if (line.join(waiter)) {
                return waiter;
            }
        }
    }

    private LockOptions defaultTerms(Kind kind, int permits) {
        return new LockOptions(kind, permits, settings.lease().toMillis(), true, 0, LockOptions.UNNAMED);
    }

    private void completeWhenIdle(CompletableFuture<Void> drained) {
        if (lines.isEmpty() || closed) {
            completions.execute(() -> drained.complete(null));
        } else if (!drained.isDone()) {
            scheduler.at(scheduler.now() + DRAIN_CHECK_NANOS, () -> completeWhenIdle(drained));
        }
    }
}

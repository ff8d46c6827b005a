package io.github.redislock.internal.engine;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.redislock.LockSettings;
import io.github.redislock.internal.concurrent.Periods;
import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.store.NamedLease;
import io.github.redislock.internal.store.Ownership;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;

/**
 * The locks that stay in Redis with no handle to renew them: those of {@code tryLock} and {@code lock}, and minimum
 * holds. They are remembered until they end, to put them back if the server forgets them.
 *
 * <p>Another process may release one. It then says so, but that message can be missed, so a few are checked every
 * second as well. Otherwise a restart could bring back a lock that was released long ago.
 */
@Slf4j
final class UnattendedLeases {

    /** Finds out whether Redis has a lease. Only after it may have forgotten is anything written. */
    interface Keeper {

        CompletableFuture<Ownership> keep(long confirmedAt, boolean putBack);
    }

    /** One remembered lease. */
    @RequiredArgsConstructor
    static final class Entry {

        /** Null for a minimum hold. */
        final @Nullable NamedLease named;

        private final long endsAt;
        private final Keeper keeper;
        volatile long confirmedAt;
    }

    static final int LIMIT = 100_000;

    private static final long ROUND_NANOS = SECONDS.toNanos(1);
    private static final long RETRY_NANOS = MILLISECONDS.toNanos(100);
    private static final int CHECKS_A_ROUND = 1000;

    private final Scheduler scheduler;
    private final long checkEveryNanos;

    /** By key, then owner. An inner map is changed only inside a {@code compute} of the outer one. */
    private final Map<String, Map<String, Entry>> byKey = new ConcurrentHashMap<>();

    private final AtomicInteger size = new AtomicInteger();
    private final AtomicBoolean checking = new AtomicBoolean();
    private final AtomicBoolean overflowed = new AtomicBoolean();
    private volatile long changedAt;

    UnattendedLeases(Scheduler scheduler, LockSettings settings) {
        this.scheduler = scheduler;
        this.checkEveryNanos =
                Math.max(settings.lease().toNanos(), Periods.grace(settings).toNanos()) / 3;
    }

    void remember(String key, String owner, @Nullable NamedLease named, long endsAt, long confirmedAt, Keeper keeper) {
        if (size.get() >= LIMIT) {
            if (overflowed.compareAndSet(false, true)) {
                log.warn(
                        "This process has {} unexpired locks from tryLock, lock and minimum holds. Further ones work, "
                                + "but are not put back if Redis restarts",
                        LIMIT);
            }
            return;
        }
        Entry entry = new Entry(named, endsAt, keeper);
        entry.confirmedAt = confirmedAt;
        byKey.compute(key, (unused, present) -> {
            Map<String, Entry> owners = present == null ? new ConcurrentHashMap<>(2) : present;
            size.addAndGet(owners.put(owner, entry) == null ? 1 : 0);
            return owners;
        });
        checkLater();
    }

    @Nullable
    Entry forget(String key, String owner) {
        Entry entry = byKey.getOrDefault(key, Map.of()).get(owner);
        return entry != null && remove(key, owner, entry) ? entry : null;
    }

    boolean has(String key, String owner) {
        return byKey.getOrDefault(key, Map.of()).containsKey(owner);
    }

    void recheck(String key) {
        byKey.getOrDefault(key, Map.of()).forEach((owner, entry) -> check(key, owner, entry, false));
    }

    void recheckAll() {
        changedAt = scheduler.now();
        byKey.forEach((key, owners) -> owners.forEach((owner, entry) -> check(key, owner, entry, true)));
    }

    /** For a process that stops: it must keep no timer that would open its connections again. */
    void clear() {
        byKey.forEach((key, owners) -> owners.forEach((owner, entry) -> remove(key, owner, entry)));
    }

    private void checkLater() {
        if (!checking.get() && checking.compareAndSet(false, true)) {
            scheduler.at(scheduler.now() + ROUND_NANOS, this::checkSome);
        }
    }

    private void checkSome() {
        long now = scheduler.now();
        // With many, each is checked less often, so that they all get their turn.
        long period = Math.max(checkEveryNanos, ROUND_NANOS * size.get() / CHECKS_A_ROUND);
        int[] budget = {CHECKS_A_ROUND};
        byKey.forEach((key, owners) -> owners.forEach((owner, entry) -> {
            if (now >= entry.endsAt) {
                remove(key, owner, entry);
            } else if (now - entry.confirmedAt >= period && budget[0]-- > 0) {
                check(key, owner, entry, false);
            }
        }));
        checking.set(false);
        if (size.get() > 0) {
            checkLater();
        }
    }

    private void check(String key, String owner, Entry entry, boolean urgent) {
        if (scheduler.now() >= entry.endsAt || byKey.getOrDefault(key, Map.of()).get(owner) != entry) {
            return;
        }
        long askedAt = scheduler.now();
        entry.keeper.keep(entry.confirmedAt, urgent).whenComplete((kept, failure) -> {
            if (kept == Ownership.OURS) {
                entry.confirmedAt = scheduler.now();
            } else if (failure == null) {
                remove(key, owner, entry);
            } else if (urgent) {
                // Once the grace is over, the ordinary rounds will do.
                boolean inTime = askedAt - changedAt < 3 * checkEveryNanos;
                scheduler.at(scheduler.now() + RETRY_NANOS, () -> check(key, owner, entry, inTime));
            }
        });
    }

    private boolean remove(String key, String owner, Entry entry) {
        boolean[] removed = {false};
        byKey.computeIfPresent(key, (unused, owners) -> {
            removed[0] = owners.remove(owner, entry);
            return owners.isEmpty() ? null : owners;
        });
        size.addAndGet(removed[0] ? -1 : 0);
        return removed[0];
    }
}

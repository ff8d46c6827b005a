package io.github.redislock.internal.engine;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.store.LeaseId;
import io.github.redislock.internal.store.LockStore;
import io.github.redislock.internal.store.NamedLease;
import io.github.redislock.internal.store.Ownership;
import java.util.Iterator;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;

/**
 * The locks that stay in Redis with no handle to renew them: those of {@code tryLock} and {@code lock}, and minimum
 * holds. They are remembered until they end, and for that long the store replays them if the server forgets them.
 *
 * <p>Another process may release one. It then says so, but that message can be missed, so a few are checked every
 * second as well. Otherwise a restart could bring back a lock that was released long ago.
 */
@Slf4j
final class UnattendedLeases {

    @RequiredArgsConstructor
    private static final class Entry {
        final LeaseId id;

        /** Null for a minimum hold. */
        final @Nullable NamedLease named;

        final long endsAt;
        volatile long checkedAt;
    }

    static final int LIMIT = 100_000;

    private static final long ROUND_NANOS = SECONDS.toNanos(1);
    private static final long CHECK_EVERY_NANOS = SECONDS.toNanos(3);
    private static final int CHECKS_A_ROUND = 1000;
    private static final int TIDIED_A_ROUND = 2500;

    private final LockStore store;
    private final Scheduler scheduler;

    /** By key, then owner. An inner map is changed only inside a {@code compute} of the outer one. */
    private final Map<String, Map<String, Entry>> byKey = new ConcurrentHashMap<>();

    /** Those that have expired, until the store has been told. */
    private final Queue<Entry> expired = new LinkedBlockingQueue<>(LIMIT);

    private final AtomicInteger size = new AtomicInteger();
    private final AtomicBoolean checking = new AtomicBoolean();
    private final AtomicBoolean overflowed = new AtomicBoolean();

    UnattendedLeases(LockStore store, Scheduler scheduler) {
        this.store = store;
        this.scheduler = scheduler;
    }

    void remember(String owner, LeaseId id, @Nullable NamedLease named, long endsAt) {
        if (size.get() >= LIMIT) {
            if (overflowed.compareAndSet(false, true)) {
                log.warn(
                        "This process has {} unexpired locks from tryLock, lock and minimum holds. Further ones work, "
                                + "but are not put back if Redis restarts",
                        LIMIT);
            }
            store.forget(id.owner());
            return;
        }
        Entry entry = new Entry(id, named, endsAt);
        entry.checkedAt = scheduler.now();
        byKey.compute(id.key(), (unused, present) -> {
            Map<String, Entry> owners = present == null ? new ConcurrentHashMap<>(2) : present;
            Entry replaced = owners.put(owner, entry);
            if (replaced == null) {
                size.incrementAndGet();
            } else if (!replaced.id.owner().equals(id.owner())) {
                store.forget(replaced.id.owner());
            }
            return owners;
        });
        checkLater();
    }

    /** Returns the named lock that this process had under that owner, if any. */
    @Nullable
    NamedLease forget(String key, String owner) {
        Entry entry = byKey.getOrDefault(key, Map.of()).get(owner);
        return entry != null && remove(owner, entry) ? entry.named : null;
    }

    boolean has(String key, String owner) {
        return byKey.getOrDefault(key, Map.of()).containsKey(owner);
    }

    void recheck(String key) {
        byKey.getOrDefault(key, Map.of()).forEach(this::check);
    }

    void recheckAll() {
        byKey.keySet().forEach(this::recheck);
    }

    /** For a process that stops: it must keep no timer that would open its connections again. */
    void clear() {
        byKey.values().forEach(owners -> owners.forEach(this::remove));
        expired.clear();
    }

    private void checkLater() {
        if (!checking.get() && checking.compareAndSet(false, true)) {
            scheduler.at(scheduler.now() + ROUND_NANOS, this::checkSome);
        }
    }

    private void checkSome() {
        long now = scheduler.now();
        // With many, each is checked less often, so that they all get their turn.
        long period = Math.max(CHECK_EVERY_NANOS, ROUND_NANOS * size.get() / CHECKS_A_ROUND);
        int[] budget = {CHECKS_A_ROUND};
        byKey.values()
                .forEach(owners -> owners.forEach((owner, entry) -> {
                    if (now >= entry.endsAt) {
                        remove(owner, entry);
                        expired.offer(entry);
                    } else if (now - entry.checkedAt >= period && budget[0]-- > 0) {
                        check(owner, entry);
                    }
                }));
        tidy(now);
        checking.set(false);
        if (size.get() > 0 || !expired.isEmpty()) {
            checkLater();
        }
    }

    /** The store counts from a little later than this process does, so each is left for a while. */
    private void tidy(long now) {
        Iterator<Entry> entries = expired.iterator();
        for (int left = TIDIED_A_ROUND; left > 0 && entries.hasNext(); ) {
            Entry entry = entries.next();
            if (now >= entry.endsAt + CHECK_EVERY_NANOS) {
                entries.remove();
                store.tidy(entry.id);
                left--;
            }
        }
    }

    private void check(String owner, Entry entry) {
        store.check(entry.id).thenAccept(found -> {
            if (found == Ownership.OURS) {
                entry.checkedAt = scheduler.now();
            } else {
                remove(owner, entry);
            }
        });
    }

    private boolean remove(String owner, Entry entry) {
        boolean[] removed = {false};
        byKey.computeIfPresent(entry.id.key(), (unused, owners) -> {
            removed[0] = owners.remove(owner, entry);
            return owners.isEmpty() ? null : owners;
        });
        size.addAndGet(removed[0] ? -1 : 0);
        return removed[0];
    }
}

package io.github.redislock.internal.script;

import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.store.LeaseId;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;

/**
 * What this process would have to write again if Redis forgot: a record of each lock that it has, and its latest releases.
 *
 * <p>A replay overrides what is stored, so it must never claim too much. A command that gives something up is therefore
 * noted as it is sent, and one that gains something only when its reply counts.
 */
@Slf4j
final class Journal {

    private record CallersName(String key, String requestId) {}

    private record Unanswered(long until, Future<?> attempt) {}

    static final int MAX_UNATTENDED = 100_000;
    private static final int FIRST_PURGE = 1024;

    final RecentReleases releases;
    private final Scheduler scheduler;

    /** By owner id, or for a named lock by its {@link CallersName}. */
    private final Map<Object, LeaseRecord> records = new ConcurrentHashMap<>();

    /** Extensions that may have replaced a lock, and got no answer. They are not replayed, but must not be freed either. */
    private final Map<LeaseId, Unanswered> unanswered = new ConcurrentHashMap<>();

    private final AtomicInteger unattended = new AtomicInteger();
    private final AtomicBoolean overflowed = new AtomicBoolean();
    private volatile int purgeAt = FIRST_PURGE;

    Journal(Scheduler scheduler) {
        this.scheduler = scheduler;
        this.releases = new RecentReleases(scheduler);
    }

    void granted(LeaseRecord lock) {
        if (lock.isUnattended() && !admitsOneMore()) {
            return;
        }
        LeaseRecord replaced = records.put(nameOf(lock.id()), lock);
        if (replaced != null && lock.isUnattended()) {
            unattended.decrementAndGet();
            releases.own(lock.id().key(), replaced.until());
        }
        if (records.size() > purgeAt) { // Leases that expire are never released.
            long now = scheduler.now();
            records.values().removeIf(other -> !other.isUnattended() && !other.isValid(now));
            purgeAt = FIRST_PURGE + 2 * records.size();
        }
    }

    /** An extension or a downgrade is being sent. */
    void changing(LeaseId lease, long until) {
        changeLease(lease, old -> old.withId(lease).withUntil(Math.min(until, old.until())));
    }

    void extended(LeaseId lease, long until) {
        changeLease(lease, old -> old.withUntil(until));
    }

    /** A lease is being left to expire. Its replay then gives way to any later lock, so its new end can count at once. */
    void leavingToExpire(LeaseId lease, long until) {
        changeLease(
                lease,
                old -> old.isValid(scheduler.now()) && admitsOneMore()
                        ? old.withSession(null).withUntil(until)
                        : old.withUntil(Math.min(until, old.until())));
    }

    /** A named lock's successor is being sent. */
    void mayHave(LeaseId successor, long until, Future<?> attempt) {
        unanswered.put(successor, new Unanswered(until, attempt));
    }

    void answered(LeaseId successor) {
        unanswered.remove(successor);
    }

    /** Returns the extensions of the same name that can no longer arrive, so that this one is sure to come after them. */
    List<LeaseId> givenUp(LeaseId successor) {
        return unanswered.entrySet().stream()
                .filter(other -> other.getValue().attempt().isDone()
                        && nameOf(other.getKey()).equals(nameOf(successor)))
                .map(Map.Entry::getKey)
                .toList();
    }

    /** An extension that got no answer is no longer wanted, though an older copy of the data may have it. */
    void replaced(LeaseId successor) {
        Unanswered gone = unanswered.remove(successor);
        if (gone != null) {
            releases.own(successor.key(), gone.until());
        }
    }

    /** Whatever has this name is being released. */
    void unwanted(String key, String requestId) {
        if (!unanswered.isEmpty()) {
            unanswered().stream()
                    .filter(lock -> nameOf(lock).equals(new CallersName(key, requestId)))
                    .forEach(this::replaced);
        }
    }

    /** Returns those that got no answer, and may still be in Redis. */
    List<LeaseId> unanswered() {
        long now = scheduler.now();
        unanswered.values().removeIf(extension -> now >= extension.until());
        return List.copyOf(unanswered.keySet());
    }

    /** A release is being sent, or the lock has turned out to be gone. If its grant was never heard of, its end is a guess. */
    void released(LeaseId lock) {
        LeaseRecord last = forget(lock);
        releases.own(lock.key(), last == null ? scheduler.now() + RecentReleases.LONG_NANOS : last.until());
    }

    /** Returns the record that it had, if any. */
    @Nullable
    LeaseRecord forget(LeaseId lock) {
        LeaseRecord last;
        do {
            last = recordOf(lock);
        } while (last != null && !records.remove(nameOf(lock), last));
        if (last != null && last.isUnattended()) {
            unattended.decrementAndGet();
        }
        return last;
    }

    /** Returns null unless the lock is still held. */
    @Nullable
    LeaseRecord find(LeaseId lock) {
        LeaseRecord found = recordOf(lock);
        return found != null && found.isValid(scheduler.now()) ? found : null;
    }

    @Nullable
    LeaseId findNamed(String key, String requestId) {
        LeaseRecord found = records.get(new CallersName(key, requestId));
        return found == null ? null : found.id();
    }

    Stream<LeaseRecord> held() {
        long now = scheduler.now();
        return records.values().stream().filter(lock -> lock.isValid(now));
    }

    /** Some may have expired. */
    Stream<LeaseRecord> unattended() {
        return unattended.get() == 0
                ? Stream.empty()
                : records.values().stream().filter(LeaseRecord::isUnattended);
    }

    int unattendedCount() {
        return unattended.get();
    }

    int size() {
        return records.size();
    }

    private @Nullable LeaseRecord recordOf(LeaseId lock) {
        LeaseRecord found = records.get(nameOf(lock));
        return found != null && found.id().owner().equals(lock.owner()) ? found : null;
    }

    private static Object nameOf(LeaseId lock) {
        return lock.name() == null ? lock.owner() : new CallersName(lock.key(), lock.holder());
    }

    private boolean admitsOneMore() {
        if (unattended.get() < MAX_UNATTENDED) {
            unattended.incrementAndGet();
            return true;
        } else if (overflowed.compareAndSet(false, true)) {
            scheduler.soon(() -> log.warn(
                    "This process has {} unexpired locks from tryLock, lock and minimum holds. Further ones work, "
                            + "but are not put back if Redis restarts",
                    MAX_UNATTENDED));
        }
        return false;
    }

    private void changeLease(LeaseId lease, UnaryOperator<LeaseRecord> change) {
        records.computeIfPresent(lease.owner(), (owner, old) -> {
            LeaseRecord next = old.isUnattended() ? old : change.apply(old);
            if (next.until() < old.until()) { // It gives up the rest, which an older copy of the data still has.
                releases.own(lease.key(), old.until());
            }
            return next;
        });
    }
}

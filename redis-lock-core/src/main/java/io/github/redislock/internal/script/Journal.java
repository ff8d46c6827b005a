package io.github.redislock.internal.script;

import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.store.LeaseId;
import io.github.redislock.internal.store.NamedLease;
import io.github.redislock.internal.store.Session;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import lombok.With;
import org.jspecify.annotations.Nullable;

/**
 * What this process would have to write again if Redis forgot: the locks that it holds, and its latest releases.
 *
 * <p>A replay overrides what is stored, so it must never claim too much. A command that gives something up is therefore
 * noted as it is sent, and one that gains something only when its reply counts.
 */
@RequiredArgsConstructor
final class Journal {

    /**
     * A lock that is held. A named one has its attempt as the owner of its {@code id}.
     *
     * @param session null for a named lock or a minimum hold, which need none
     * @param since the server's time at which it was taken, in microseconds
     */
    @With
    record Held(
            LeaseId id,
            @Nullable NamedLease named,
            @Nullable Session session,
            long since,
            long until) {
        boolean isValid(long now) {
            return now < until && (session == null || now < session.endsAt());
        }
    }

    /**
     * A release that an older copy of the data would undo.
     *
     * @param id of the lock, if another process took it; empty for all that this process has had on the key
     * @param until when the lock would have expired anyway
     */
    record Released(String key, String id, long until) {}

    private static final int MAX_RELEASES = 10_000;
    private static final long LONG_NANOS = MINUTES.toNanos(1);
    private static final int FIRST_PURGE = 1024;

    private final Scheduler scheduler;
    private final Map<String, Held> held = new ConcurrentHashMap<>();

    /** The latest last. This process's own releases go by key, so that a hot key needs one entry. */
    @GuardedBy("this")
    private final Map<Object, Released> released = new LinkedHashMap<>(16, 0.75f, true);

    /** The same for locks that would stay for long, so that a flood of short ones does not push them out. */
    @GuardedBy("this")
    private final Map<Object, Released> releasedLong = new LinkedHashMap<>(16, 0.75f, true);

    private volatile int purgeAt = FIRST_PURGE;

    void granted(Held lock) {
        held.put(lock.id().owner(), lock);
        if (held.size() > purgeAt) { // Locks that expire are never released.
            long now = scheduler.now();
            held.values().removeIf(other -> !other.isValid(now));
            purgeAt = FIRST_PURGE + 2 * held.size();
        }
    }

    /** An extension or a downgrade is being sent. */
    void changing(LeaseId lease, long until) {
        changeLease(
                lease,
                old -> until >= old.until() && lease.mode().equals(old.id().mode())
                        ? old
                        : old.withId(lease).withUntil(Math.min(until, old.until())));
    }

    void extended(LeaseId lease, long until) {
        changeLease(lease, old -> old.withUntil(until));
    }

    /** A lease is being left to expire. Its replay then gives way to any later lock, so its new end can count at once. */
    void keeping(LeaseId lease, long until) {
        changeLease(
                lease,
                old -> old.isValid(scheduler.now()) ? old.withSession(null).withUntil(until) : old);
    }

    /** A release is being sent, or the lock has turned out to be gone. If its grant was never heard of, its end is a guess. */
    void released(String key, String id) {
        Held lock = held.remove(id);
        remember(key, new Released(key, "", lock == null ? scheduler.now() + LONG_NANOS : lock.until()));
    }

    void releasedForAnother(String key, String id, long until) {
        remember(List.of(id), new Released(key, id, until));
    }

    void forget(String id) {
        held.remove(id);
    }

    /** Returns null unless the lock is still held. */
    @Nullable
    Held find(String id) {
        Held lock = held.get(id);
        return lock != null && lock.isValid(scheduler.now()) ? lock : null;
    }

    /** Tells whether it has a lock that needs no session, on a key that matches. */
    boolean holdsUnattended(Predicate<String> key) {
        return held.values().stream()
                .anyMatch(lock -> lock.session() == null
                        && lock.isValid(scheduler.now())
                        && key.test(lock.id().key()));
    }

    List<Held> held() {
        long now = scheduler.now();
        return held.values().stream().filter(lock -> lock.isValid(now)).toList();
    }

    synchronized List<Released> released() {
        long now = scheduler.now();
        // The server counts a lease from a little later than this process does.
        Stream.of(released, releasedLong)
                .forEach(some -> some.values().removeIf(release -> now >= release.until() + SECONDS.toNanos(1)));
        return Stream.concat(released.values().stream(), releasedLong.values().stream())
                .toList();
    }

    private void changeLease(LeaseId lease, UnaryOperator<Held> change) {
        held.computeIfPresent(lease.owner(), (id, old) -> {
            Held next = old.session() == null ? old : change.apply(old);
            if (next.until() < old.until()) { // It gives up the rest, which an older copy of the data still has.
                remember(lease.key(), new Released(lease.key(), "", old.until()));
            }
            return next;
        });
    }

    private synchronized void remember(Object name, Released release) {
        Map<Object, Released> some = release.until() - scheduler.now() > LONG_NANOS ? releasedLong : released;
        some.merge(name, release, (old, next) -> old.until() > next.until() ? old : next);
        if (some.size() > MAX_RELEASES) {
            some.remove(some.keySet().iterator().next());
        }
    }
}

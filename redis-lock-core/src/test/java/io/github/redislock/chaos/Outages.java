package io.github.redislock.chaos;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * When each worker could not reach Redis, and so which lost leases were lost needlessly. Nothing here comes from the
 * library's own view of things.
 *
 * <p>A lease is renewed at a third of its length, and a session ends about 9 s after the last contact. So a holder has
 * the last two thirds of its lease, and at most 9 s, in which to save it. A loss is <em>needless</em> if that time had
 * one unbroken second in which the holder could reach Redis, or if a second of it had passed before the holder even
 * asked for the lock. A holder cannot reach Redis:
 *
 * <ul>
 *   <li>while the servers do not serve, as {@link Probe} defines it, or a primary is out of memory;
 *   <li>while it is frozen itself, or any of its links is stalled or being cut;
 *   <li>if it goes through Jedis's own Sentinel pool, from a failover that the pool missed until it listens again;
 *   <li>for up to 3 s after any of these, if a recovery may be under way and for as long as another member cannot answer it.
 * </ul>
 */
final class Outages {

    private record Span(long from, long to) {}

    private record Absence(Profile worker, Span span, boolean dead) {}

    private static final long MARGIN = SECONDS.toNanos(1);
    private static final long BELIEF = SECONDS.toNanos(3);
    private static final long SESSION = SECONDS.toNanos(9);
    private static final long GRACE = SECONDS.toNanos(10);

    private final Queue<Span> ofServers = new ConcurrentLinkedQueue<>();
    private final Queue<Absence> absences = new ConcurrentLinkedQueue<>();
    private volatile long jedisListensAt = Long.MIN_VALUE;

    void serversOut(long from, long to) {
        ofServers.add(new Span(from, to));
    }

    void cutOff(Profile worker, long from, long to) {
        absences.add(new Absence(worker, new Span(from, to), false));
    }

    /** Jedis's pool waits 5 s before it listens to a Sentinel again, and meanwhile has no way to a new primary. */
    void sentinelsCut(long at) {
        jedisListensAt = at + SECONDS.toNanos(5);
    }

    void failedOver(long at) {
        long listensAt = jedisListensAt;
        if (at < listensAt) {
            cutOff(Profile.PORTABLE_JEDIS, at, listensAt);
        }
    }

    /** Its name stays on the member list for a grace, and a recovery that begins in that time waits another. */
    void killed(Profile worker, long at) {
        absences.add(new Absence(worker, new Span(at, at + 2 * GRACE), true));
    }

    boolean isNeedless(Loss loss) {
        List<Span> obstacles = obstacles(loss.holder());
        return hadTime(loss, loss.heldAt(), obstacles) && hadTime(loss, loss.toldAt(), obstacles);
    }

    /** Tells whether it began before an outage of the servers, and was still valid well after it. */
    boolean wasOutlastedBy(Tenure tenure) {
        return tenure.to() - tenure.from() > MARGIN
                && ofServers.stream().anyMatch(out -> tenure.from() < out.from() && out.to() + MARGIN < tenure.to());
    }

    private static boolean hadTime(Loss loss, long lostAt, List<Span> byStart) {
        long clearFrom = lostAt - Math.min(loss.holder().lease.toNanos() * 2 / 3, SESSION);
        if (loss.askedAt() - clearFrom >= MARGIN) {
            return true;
        }
        for (Span obstacle : byStart) {
            if (Math.min(obstacle.from(), lostAt) - clearFrom >= MARGIN) {
                return true;
            }
            clearFrom = Math.max(clearFrom, obstacle.to());
        }
        return lostAt - clearFrom >= MARGIN;
    }

    private List<Span> obstacles(Profile holder) {
        List<Span> spans = new ArrayList<>(ofServers);
        absences.stream()
                .filter(absence -> absence.worker() == holder && !absence.dead())
                .forEach(absence -> spans.add(absence.span()));
        return spans.stream()
                .map(span -> new Span(span.from(), renewalsCountAgain(holder, span.to())))
                .sorted(Comparator.comparingLong(Span::from))
                .toList();
    }

    private long renewalsCountAgain(Profile holder, long reachedAt) {
        boolean mayBeRecovering =
                ofServers.stream().anyMatch(out -> out.from() <= reachedAt && reachedAt <= out.to() + GRACE);
        return absences.stream()
                .filter(absence -> mayBeRecovering && (absence.dead() || absence.worker() != holder))
                .map(Absence::span)
                .filter(away -> away.from() <= reachedAt + MARGIN)
                .mapToLong(away -> Math.min(away.to(), reachedAt + BELIEF))
                .reduce(reachedAt, Math::max);
    }
}

package io.github.redislock.internal.engine;

import static java.util.concurrent.TimeUnit.MICROSECONDS;

/**
 * Times the holders of one round, to wake the next process a round trip before the release would. Its request then
 * reaches Redis just behind the release. If the guess is early, that process is told "busy" and keeps its place.
 */
final class EarlyWake {

    /** A shorter overlap is not worth the Redis call that it costs. */
    private static final long MIN_OVERLAP_NANOS = MICROSECONDS.toNanos(400);

    private final long grantedAt;
    private final long roundTripNanos;
    private final int members;
    private int finished;
    private boolean sent;

    EarlyWake(long askedAt, long grantedAt, int members) {
        this.grantedAt = grantedAt;
        this.roundTripNanos = grantedAt - askedAt;
        this.members = members;
    }

    /** Counts a hand-over. Returns true once, when at this pace the round will end within a round trip. */
    boolean dueAfterHandOver(long now) {
        finished++;
        long remaining = (members - finished) * (now - grantedAt) / finished;
        boolean due = !sent && remaining >= MIN_OVERLAP_NANOS && remaining <= roundTripNanos;
        sent |= due;
        return due;
    }
}

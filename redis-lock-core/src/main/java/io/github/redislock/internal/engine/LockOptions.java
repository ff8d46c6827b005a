package io.github.redislock.internal.engine;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import lombok.With;

/**
 * What a caller asks for, apart from the key.
 *
 * @param permits the size of a semaphore; zero for the other kinds
 */
@With
public record LockOptions(Kind kind, int permits, long leaseMillis, boolean renewing, long minHoldNanos, String name) {

    /** The name under which listeners hear of a lock that was given none. */
    public static final String UNNAMED = "unnamed";

    /** Tells whether one grant from Redis would satisfy either. */
    boolean interchangeable(LockOptions other) {
        return kind == other.kind
                && permits == other.permits
                && leaseMillis == other.leaseMillis
                && renewing == other.renewing;
    }

    long leaseNanos() {
        return MILLISECONDS.toNanos(leaseMillis);
    }

    long validNanos() {
        return lessMargin(leaseNanos());
    }

    /** The margin is time for the holder to hear of a loss, and for the two clocks to drift. */
    static long lessMargin(long leaseNanos) {
        return leaseNanos - Math.min(leaseNanos / 10, MILLISECONDS.toNanos(200) + leaseNanos / 1000);
    }
}

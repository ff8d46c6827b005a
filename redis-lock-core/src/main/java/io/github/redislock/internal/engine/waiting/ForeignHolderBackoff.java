package io.github.redislock.internal.engine.waiting;

import static java.util.concurrent.TimeUnit.MICROSECONDS;

import org.jspecify.annotations.Nullable;

/**
 * A holder from other lock code, which wakes nobody when it releases. The only way to get a turn is to ask at the
 * right moment, so the first in line asks often at first, and less often the longer that one holder stays.
 * Holders are told apart by their expiry, since much code writes the same value each time.
 */
record ForeignHolderBackoff(long expiry, long since) {

    private static final long SHORTEST_REST_NANOS = MICROSECONDS.toNanos(100);
    private static final int HELD_TO_REST = 16;
    private static final int ROUNDING_MILLIS = 2;

    /** Returns null if the key is not held by such code. */
    static @Nullable ForeignHolderBackoff after(@Nullable ForeignHolderBackoff last, long expiry, long now) {
        if (expiry == 0) {
            return null;
        }
        return last != null && Math.abs(expiry - last.expiry) <= ROUNDING_MILLIS
                ? last
                : new ForeignHolderBackoff(expiry, now);
    }

    long restNanos(long now) {
        return Math.max(SHORTEST_REST_NANOS, (now - since) / HELD_TO_REST);
    }
}

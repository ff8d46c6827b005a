package io.github.redislock.internal.engine.waiting;

import static java.util.concurrent.TimeUnit.MICROSECONDS;

import org.jspecify.annotations.Nullable;

/**
 * A holder from other lock code, which wakes nobody when it releases. The only way to get a turn is to ask at the
 * right moment, so the first in line asks often at first, and less often the longer that one holder stays.
 */
record ForeignHolderBackoff(String holder, long since) {

    private static final long SHORTEST_REST_NANOS = MICROSECONDS.toNanos(100);
    private static final int HELD_TO_REST = 16;

    /** Returns null if the key is not held by such code. */
    static @Nullable ForeignHolderBackoff after(@Nullable ForeignHolderBackoff last, String holder, long now) {
        if (holder.isEmpty()) {
            return null;
        }
        return last != null && last.holder.equals(holder) ? last : new ForeignHolderBackoff(holder, now);
    }

    long restNanos(long now) {
        return Math.max(SHORTEST_REST_NANOS, (now - since) / HELD_TO_REST);
    }
}

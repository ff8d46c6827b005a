package io.github.redislock.internal.engine.lease;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.redislock.internal.store.Kind;
import io.github.redislock.internal.store.Mode;
import lombok.With;

/**
 * What a caller asks for, apart from the key.
 *
 * @param maxHoldNanos zero to follow the settings
 * @param scoped whether the lease ends with a piece of work, as opposed to whenever its handle is closed
 */
@With
public record LockOptions(
        Mode mode,
        long leaseMillis,
        boolean renewing,
        long minHoldNanos,
        boolean releasesOnFailure,
        long maxHoldNanos,
        String name,
        boolean scoped,
        boolean awaitsRelease,
        boolean freshReads) {

    /** The name under which listeners hear of a lock that was given none. */
    public static final String UNNAMED = "unnamed";

    public static LockOptions of(Mode mode, long leaseMillis) {
        return new LockOptions(mode, leaseMillis, true, 0, false, 0, UNNAMED, false, true, true);
    }

    /** Tells whether one grant from the store would satisfy either. */
    public boolean interchangeable(LockOptions other) {
        return mode.equals(other.mode) && leaseMillis == other.leaseMillis && renewing == other.renewing;
    }

    public Kind kind() {
        return mode.kind();
    }

    public long leaseNanos() {
        return MILLISECONDS.toNanos(leaseMillis);
    }

    /** The margin is time for the holder to hear of a loss, and for the two clocks to drift. */
    public static long lessMargin(long leaseNanos) {
        return leaseNanos - Math.min(leaseNanos / 10, MILLISECONDS.toNanos(200) + leaseNanos / 1000);
    }
}

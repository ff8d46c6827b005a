package io.github.redislock.internal.concurrent;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.redislock.LockSettings;

/** The periods that follow from the settings, on which the engine and the transport must agree. */
public final class Periods {

    private Periods() {}

    /** The command timeout less a little, so that a call has returned, and not just timed out, by its bound. */
    public static long answerNanos(LockSettings settings) {
        long timeout = settings.commandTimeout().toNanos();
        return timeout - Math.min(timeout / 10, MILLISECONDS.toNanos(50));
    }
}

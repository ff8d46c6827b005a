package io.github.redislock.internal.transport.primary;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.redislock.LockSettings;
import io.github.redislock.internal.concurrent.Periods;
import io.github.redislock.internal.recovery.Timing;
import io.github.redislock.internal.transport.redis.KeyNames;
import java.time.Duration;
import java.util.Objects;
import lombok.extern.slf4j.Slf4j;

/**
 * What the settings mean for a transport.
 *
 * @param answerNanos how long an operation may take
 * @param heartbeatMillis the usual time between two heartbeats
 * @param minimumAcks how many replicas must acknowledge a grant or renewal
 */
@Slf4j
public record Policy(
        LockSettings settings,
        KeyNames names,
        long answerNanos,
        long heartbeatMillis,
        long graceMillis,
        int minimumAcks) {

    public static final long RETRY_NANOS = MILLISECONDS.toNanos(20);

    public static Policy of(LockSettings settings) {
        long asked = Objects.requireNonNullElse(settings.restartGrace(), Duration.ofMillis(Timing.GRACE))
                .toMillis();
        if (asked < Timing.GRACE) {
            log.warn(
                    "lock.restart-grace of {} ms is ignored, since every process counts on at least {} ms. A recovery ends sooner "
                            + "by itself once all have answered. For a Redis that has just been started, see lock.assume-new-redis",
                    asked,
                    Timing.GRACE);
        }
        return new Policy(
                settings,
                new KeyNames(settings.keyPrefix()),
                Periods.answerNanos(settings),
                Math.max(Timing.HURRY, Math.min(500, settings.lease().toMillis() / 20)),
                Math.max(asked, Timing.GRACE),
                Objects.requireNonNullElse(settings.replicaAcks(), 0));
    }

    public Duration commandTimeout() {
        return settings.commandTimeout();
    }

    public long heartbeatNanos() {
        return MILLISECONDS.toNanos(heartbeatMillis);
    }

    /** A third of the timeout, so that the batch behind one that waits can wait as long and still answer in time. */
    public long replicaWaitMillis() {
        return commandTimeout().toMillis() / 3;
    }

    /** After this an operation should fail while the reason is known, and not in a bare timeout. */
    public long lastRetryAt(long deadline) {
        return deadline - RETRY_NANOS - MILLISECONDS.toNanos(replicaWaitMillis());
    }

    public String noAnswer() {
        return "Redis did not answer within " + commandTimeout().toMillis() + " ms";
    }
}

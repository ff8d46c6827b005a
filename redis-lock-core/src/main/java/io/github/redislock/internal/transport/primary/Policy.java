package io.github.redislock.internal.transport.primary;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.redislock.LockSettings;
import io.github.redislock.internal.concurrent.Periods;
import io.github.redislock.internal.transport.redis.KeyNames;
import io.github.redislock.internal.trust.Timing;
import java.time.Duration;
import java.util.Objects;

/**
 * What the settings mean for a transport.
 *
 * @param answerNanos how long an operation may take
 * @param minimumAcks how many replicas the application demands, whatever the trust would settle for
 * @param waitsForReplicas whether WAIT may be used at all
 */
public record Policy(
        String keyPrefix,
        KeyNames names,
        Duration commandTimeout,
        long answerNanos,
        Timing timing,
        int minimumAcks,
        boolean waitsForReplicas) {

    public static final long RETRY_NANOS = MILLISECONDS.toNanos(20);

    public static Policy of(LockSettings settings) {
        return new Policy(
                settings.keyPrefix(),
                new KeyNames(settings.keyPrefix()),
                settings.commandTimeout(),
                Periods.answerNanos(settings),
                Timing.of(settings.lease().toMillis(), Periods.grace(settings).toMillis()),
                Objects.requireNonNullElse(settings.replicaAcks(), 0),
                !Integer.valueOf(0).equals(settings.replicaAcks()));
    }

    public long heartbeatNanos() {
        return MILLISECONDS.toNanos(timing.heartbeat());
    }

    /** A third of the timeout, so that the batch behind one that waits can wait as long and still answer in time. */
    public long replicaWaitMillis() {
        return commandTimeout.toMillis() / 3;
    }

    /** Without that time, an operation should fail while the reason is known, and not in a bare timeout. */
    public boolean hasTimeToRetry(long now, long deadline) {
        return now + RETRY_NANOS + MILLISECONDS.toNanos(replicaWaitMillis()) < deadline;
    }

    public static String inGrace(long millisLeft) {
        return "Redis may have forgotten locks, so lock.restart-grace allows no grant for another " + millisLeft
                + " ms";
    }

    public String noAnswer() {
        return "Redis did not answer within " + commandTimeout.toMillis() + " ms";
    }
}

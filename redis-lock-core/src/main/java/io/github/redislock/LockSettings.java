package io.github.redislock;

import io.github.redislock.internal.engine.Arguments;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The settings of a {@link RedisLock}. Start from {@link #defaults} and change what you need. A bad value gets an
 * {@link IllegalArgumentException}.
 *
 * @param keyPrefix put before every key; empty to share keys with other lock code
 * @param lease how long a lock outlives a dead holder; renewed at a third
 * @param maxHold when renewal stops and the holder is told; null for never
 * @param commandTimeout the most that one Redis call may take
 * @param replicaAcks the fewest replicas that must acknowledge a grant or renewal; null for all that are keeping up, and zero for
 *     none
 * @param restartGrace how long to grant nothing after Redis may have lost locks; null for the lease
 * @param applicationName shown to operators as the holder
 */
public record LockSettings(
        String keyPrefix,
        Duration lease,
        @Nullable Duration maxHold,
        Duration commandTimeout,
        @Nullable Integer replicaAcks,
        @Nullable Duration restartGrace,
        String applicationName) {

    public LockSettings {
        Arguments.keyPrefix(keyPrefix);
        Arguments.period("lease", lease);
        Arguments.period("command-timeout", commandTimeout);
        if (maxHold != null) {
            Arguments.period("max-hold", maxHold);
        }
        if (restartGrace != null && !restartGrace.isZero()) {
            Arguments.period("restart-grace", restartGrace);
        }
        if (replicaAcks != null && replicaAcks < 0) {
            throw new IllegalArgumentException("replica-acks must not be negative, but is " + replicaAcks);
        }
        Arguments.text("applicationName", applicationName);
    }

    /** Returns the prefix {@code lock:}, a lease of 10 s and a command timeout of 2 s. */
    public static LockSettings defaults() {
        return new LockSettings(
                "lock:", Duration.ofSeconds(10), null, Duration.ofSeconds(2), null, null, "application");
    }

    public LockSettings withKeyPrefix(String keyPrefix) {
        return new LockSettings(keyPrefix, lease, maxHold, commandTimeout, replicaAcks, restartGrace, applicationName);
    }

    public LockSettings withLease(Duration lease) {
        return new LockSettings(keyPrefix, lease, maxHold, commandTimeout, replicaAcks, restartGrace, applicationName);
    }

    public LockSettings withMaxHold(@Nullable Duration maxHold) {
        return new LockSettings(keyPrefix, lease, maxHold, commandTimeout, replicaAcks, restartGrace, applicationName);
    }

    public LockSettings withCommandTimeout(Duration commandTimeout) {
        return new LockSettings(keyPrefix, lease, maxHold, commandTimeout, replicaAcks, restartGrace, applicationName);
    }

    public LockSettings withReplicaAcks(@Nullable Integer replicaAcks) {
        return new LockSettings(keyPrefix, lease, maxHold, commandTimeout, replicaAcks, restartGrace, applicationName);
    }

    public LockSettings withRestartGrace(@Nullable Duration restartGrace) {
        return new LockSettings(keyPrefix, lease, maxHold, commandTimeout, replicaAcks, restartGrace, applicationName);
    }

    public LockSettings withApplicationName(String applicationName) {
        return new LockSettings(keyPrefix, lease, maxHold, commandTimeout, replicaAcks, restartGrace, applicationName);
    }
}

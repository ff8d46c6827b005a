package io.github.redislock;

import java.time.Duration;
import lombok.AccessLevel;
import lombok.Builder;
import lombok.EqualsAndHashCode;
import lombok.ToString;
import org.jspecify.annotations.Nullable;

/**
 * The settings of a {@link RedisLock}. Start from {@link #defaults} and change what you need; each change returns a
 * copy. A bad value gets an {@link IllegalArgumentException}.
 */
@EqualsAndHashCode
@ToString
@Builder(toBuilder = true, access = AccessLevel.PRIVATE)
public final class LockSettings {

    /** How lock commands reach Redis. */
    public enum Transport {
        /** {@link #DIRECT} if the factory is plainly Spring's Lettuce or Jedis one, and otherwise {@link #PORTABLE}. */
        AUTO,
        /** On private connections, opened with the factory's settings. */
        DIRECT,
        /** Through the factory's own connections. */
        PORTABLE
    }

    private final String keyPrefix;
    private final Duration lease;
    private final @Nullable Duration maxHold;
    private final Duration commandTimeout;
    private final @Nullable Integer replicaAcks;
    private final @Nullable Duration restartGrace;
    private final String applicationName;
    private final Transport transport;
    private final boolean releaseWithoutWaiting;
    private final boolean assumeNewRedis;
    private final boolean fullGrace;

    /** Returns the prefix {@code lock:}, a lease of 10 s and a command timeout of 2 s. */
    public static LockSettings defaults() {
        return builder()
                .keyPrefix("lock:")
                .lease(Duration.ofSeconds(10))
                .commandTimeout(Duration.ofSeconds(2))
                .applicationName("application")
                .transport(Transport.AUTO)
                .build();
    }

    /** Returns what is put before every key. It is empty to share keys with other lock code. */
    public String keyPrefix() {
        return keyPrefix;
    }

    public LockSettings withKeyPrefix(String keyPrefix) {
        return toBuilder().keyPrefix(Limits.keyPrefix(keyPrefix)).build();
    }

    /** Returns how long a lock outlives a dead holder. It is renewed at a third of this. */
    public Duration lease() {
        return lease;
    }

    public LockSettings withLease(Duration lease) {
        return toBuilder().lease(Limits.period("lease", lease)).build();
    }

    /** Returns when renewal stops and the holder is told, or null for never. */
    public @Nullable Duration maxHold() {
        return maxHold;
    }

    public LockSettings withMaxHold(@Nullable Duration maxHold) {
        return toBuilder()
                .maxHold(maxHold == null ? null : Limits.period("max-hold", maxHold))
                .build();
    }

    /** Returns the most that one Redis call may take. */
    public Duration commandTimeout() {
        return commandTimeout;
    }

    public LockSettings withCommandTimeout(Duration commandTimeout) {
        return toBuilder()
                .commandTimeout(Limits.period("command-timeout", commandTimeout))
                .build();
    }

    /** Returns the fewest replicas that must acknowledge a grant or renewal, or null to wait for none. */
    public @Nullable Integer replicaAcks() {
        return replicaAcks;
    }

    public LockSettings withReplicaAcks(@Nullable Integer replicaAcks) {
        if (replicaAcks != null && replicaAcks < 0) {
            throw new IllegalArgumentException("replica-acks must not be negative, but is " + replicaAcks);
        }
        return toBuilder().replicaAcks(replicaAcks).build();
    }

    /**
     * Returns how long a recovery waits for a process that does not answer, or null for 10 s. That is also how long a
     * lease outlasts an outage. A value below 10 s is ignored.
     */
    public @Nullable Duration restartGrace() {
        return restartGrace;
    }

    public LockSettings withRestartGrace(@Nullable Duration restartGrace) {
        if (restartGrace != null && !restartGrace.isZero()) {
            Limits.period("restart-grace", restartGrace);
        }
        return toBuilder().restartGrace(restartGrace).build();
    }

    /** Returns the name that operators see as the holder. */
    public String applicationName() {
        return applicationName;
    }

    public LockSettings withApplicationName(String applicationName) {
        return toBuilder()
                .applicationName(Limits.text("applicationName", applicationName))
                .build();
    }

    /** Returns how lock commands reach Redis. */
    public Transport transport() {
        return transport;
    }

    public LockSettings withTransport(Transport transport) {
        return toBuilder().transport(Limits.present("transport", transport)).build();
    }

    /**
     * Tells whether a release returns before Redis has answered. That saves a round trip, but a loss that only the
     * release finds is then not thrown, and another process may still find the key taken for a moment.
     */
    public boolean releaseWithoutWaiting() {
        return releaseWithoutWaiting;
    }

    public LockSettings withReleaseWithoutWaiting(boolean releaseWithoutWaiting) {
        return toBuilder().releaseWithoutWaiting(releaseWithoutWaiting).build();
    }

    /**
     * Tells whether the caller has just started Redis, so that no other process can hold a lock which it has forgotten.
     * The first start then does not wait for a grace. A restart that this process sees is recovered from as usual.
     */
    public boolean assumeNewRedis() {
        return assumeNewRedis;
    }

    public LockSettings withAssumeNewRedis(boolean assumeNewRedis) {
        return toBuilder().assumeNewRedis(assumeNewRedis).build();
    }

    /** Tells whether every recovery lasts the whole grace, for the sake of other lock code that answers no roll call. */
    public boolean fullGrace() {
        return fullGrace;
    }

    public LockSettings withFullGrace(boolean fullGrace) {
        return toBuilder().fullGrace(fullGrace).build();
    }
}

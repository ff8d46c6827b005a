package io.github.redislock.autoconfigure;

import io.github.redislock.LockSettings;
import io.github.redislock.annotation.RedisLockedConfiguration;
import java.time.Duration;
import lombok.Getter;
import lombok.Setter;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;

/** The {@code lock.*} settings. */
@Getter
@Setter
@ConfigurationProperties("lock")
public class RedisLockProperties {

    /** How a lock is stored. */
    public enum Strategy {
        /** SET NX PX, with the owner as the value. */
        TOKEN,
        /** SETNX and GETSET, with the deadline as the value. */
        TIMESTAMP,
        /** In a map, with no Redis. It excludes only within this JVM. */
        IN_MEMORY
    }

    /** How a lock is stored. Use timestamp only beside older code that sends SETNX and GETSET itself. */
    private Strategy strategy = Strategy.TOKEN;

    /** Put before every key, to keep locks apart from data. Empty, to share keys with other lock code. */
    private String keyPrefix = "lock:";

    /** How long a lock outlives a dead holder. It is renewed at a third of this. At least 100ms. */
    private Duration lease = Duration.ofSeconds(10);

    /** When renewal stops and the holder is told. No limit if unset. */
    private @Nullable Duration maxHold;

    /** The most that one Redis call may take, whatever the client's own timeout. */
    private Duration commandTimeout = Duration.ofSeconds(2);

    /** How long a RedisLocked method waits, unless it says otherwise. */
    private Duration maxWait = Duration.ofSeconds(3);

    /** Replicas that must confirm a grant or renewal: auto (all that keep up), a minimum number, or 0 for none. */
    private String replicaAcks = "auto";

    /** How long to grant nothing after Redis may have lost locks. The lease if unset; 0 turns it off. */
    private @Nullable Duration restartGrace;

    /** How lock commands reach Redis. Auto is direct for Spring's own Lettuce and Jedis factories, and otherwise portable. */
    private LockSettings.Transport transport = LockSettings.Transport.AUTO;

    /** Whether a release returns before Redis has answered. A loss that only the release finds is then not thrown. */
    private boolean releaseWithoutWaiting = false;

    /** Whether acquiring a lock refreshes what Hibernate or MyBatis had loaded on that thread before. */
    private boolean freshReads = true;

    /** The order of the RedisLocked advice. The default is outside transactions, caching and Spring Retry. */
    private int adviceOrder = RedisLockedConfiguration.DEFAULT_ORDER;

    private final Endpoint endpoint = new Endpoint();

    /** The settings of the Actuator endpoint. */
    @Getter
    @Setter
    public static class Endpoint {

        /** Whether the redislocks endpoint may take a lock from its holder. */
        private boolean forceRelease = false;
    }

    LockSettings toSettings(String applicationName) {
        // A .properties file keeps both, and an instance whose prefix differs by them would exclude nobody.
        if (!keyPrefix.equals(keyPrefix.strip()) || keyPrefix.startsWith("\"") || keyPrefix.startsWith("'")) {
            throw new InvalidConfigurationPropertyValueException(
                    "lock.key-prefix",
                    keyPrefix,
                    "Remove the quotes or spaces around it. For no prefix, leave it empty");
        }
        if (maxWait.isNegative()) {
            throw new InvalidConfigurationPropertyValueException("lock.max-wait", maxWait, "It must not be negative");
        }
        try {
            return LockSettings.defaults()
                    .withKeyPrefix(keyPrefix)
                    .withLease(lease)
                    .withMaxHold(maxHold)
                    .withCommandTimeout(commandTimeout)
                    .withReplicaAcks(acks())
                    .withRestartGrace(restartGrace)
                    .withTransport(transport)
                    .withReleaseWithoutWaiting(releaseWithoutWaiting)
                    .withApplicationName(applicationName);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("lock." + e.getMessage(), e);
        }
    }

    private @Nullable Integer acks() {
        String value = replicaAcks.strip();
        if (value.equalsIgnoreCase("auto")) {
            return null;
        } else if (value.matches("[0-9]{1,3}")) {
            return Integer.valueOf(value);
        }
        throw new InvalidConfigurationPropertyValueException(
                "lock.replica-acks", replicaAcks, "Use auto, a number of replicas, or 0 to turn it off");
    }
}

package io.github.redislock.autoconfigure;

import io.github.redislock.LockSettings;
import io.github.redislock.annotation.RedisLockedConfiguration;
import java.time.Duration;
import java.util.function.BooleanSupplier;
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

    /** How many replicas must confirm each grant and renewal. Auto and 0 wait for none. A number shortens no recovery. */
    private String replicaAcks = "auto";

    /**
     * How long a recovery waits for a process that does not answer, after Redis may have lost locks. 10s if unset,
     * whatever the lease. A lower value is ignored with a warning.
     */
    private @Nullable Duration restartGrace;

    /** Whether every recovery lasts the whole grace. Turn it on while other lock code, or version 0.2.0, shares the keys. */
    private boolean fullGrace = false;

    /**
     * Whether Redis was started for this application, so that the first start need not wait for earlier holders. If
     * unset it is off, except in Spring Boot tests, under devtools, and for a Redis from Testcontainers or Docker
     * Compose. Do not turn it on in production.
     */
    private @Nullable Boolean assumeNewRedis;

    /** How lock commands reach Redis. Auto is direct for Spring's own Lettuce and Jedis factories, and otherwise portable. */
    private LockSettings.Transport transport = LockSettings.Transport.AUTO;

    /** Whether a release returns before Redis has answered. A loss that only the release finds is then not thrown. */
    private boolean releaseWithoutWaiting = false;

    /** Whether to check data that was read before a lock, and to refuse a lock behind a MySQL or MariaDB snapshot. */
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

    LockSettings toSettings(String applicationName, BooleanSupplier assumeNewRedisIfUnset) {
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
                    .withFullGrace(fullGrace)
                    .withAssumeNewRedis(assumeNewRedis != null ? assumeNewRedis : assumeNewRedisIfUnset.getAsBoolean())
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
                "lock.replica-acks", replicaAcks, "Use a number of replicas, or auto to wait for none");
    }
}

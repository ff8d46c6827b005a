package io.github.redislock.strategy;

import io.github.redislock.LockSettings;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.internal.script.Protocol;
import java.time.Clock;
import java.util.function.UnaryOperator;
import org.springframework.data.redis.core.StringRedisTemplate;

/**
 * Locks whose value is their deadline in epoch milliseconds, taken with SETNX, GET and GETSET. Use it beside older
 * instances that send those commands themselves. Here they run as one script, on the server's clock.
 */
public final class TimestampRedisLock extends AbstractRedisLock {

    /** Uses {@link LockSettings#defaults}. */
    public TimestampRedisLock(StringRedisTemplate template) {
        this(template, LockSettings.defaults());
    }

    /**
     * Locks on the Redis that the template's connection factory reaches. It succeeds while that Redis is down.
     *
     * @throws LockUnavailableException if that Redis is older than 6.0, or shows that it is one of several primaries for a key
     */
    public TimestampRedisLock(StringRedisTemplate template, LockSettings settings) {
        this(template, settings, Clock.systemUTC());
    }

    TimestampRedisLock(StringRedisTemplate template, LockSettings settings, Clock clock) {
        super(settings, Stores.inRedis(Protocol.TIMESTAMP, template, settings), UnaryOperator.identity(), clock);
    }
}

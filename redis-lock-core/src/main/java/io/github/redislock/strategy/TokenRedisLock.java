package io.github.redislock.strategy;

import io.github.redislock.LockSettings;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.internal.script.Protocol;
import java.time.Clock;
import java.util.function.UnaryOperator;
import org.springframework.data.redis.core.StringRedisTemplate;

/** Locks that are taken with {@code SET key owner NX PX lease}, and deleted only by their owner. */
public final class TokenRedisLock extends AbstractRedisLock {

    /** Uses {@link LockSettings#defaults}. */
    public TokenRedisLock(StringRedisTemplate template) {
        this(template, LockSettings.defaults());
    }

    /**
     * Locks on the Redis that the template's connection factory reaches. It succeeds while that Redis is down.
     *
     * @throws LockUnavailableException if that Redis is older than 6.0, or shows that it is one of several primaries for a key
     */
    public TokenRedisLock(StringRedisTemplate template, LockSettings settings) {
        super(
                settings,
                Stores.inRedis(Protocol.TOKEN, template, settings),
                UnaryOperator.identity(),
                Clock.systemUTC());
    }
}

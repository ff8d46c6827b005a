package io.github.redislock.support;

import io.github.redislock.LockSettings;
import io.github.redislock.RedisLock;
import io.github.redislock.strategy.TimestampRedisLock;
import io.github.redislock.strategy.TokenRedisLock;
import org.springframework.data.redis.core.StringRedisTemplate;

/** Each strategy on each client. */
public enum Stack {
    TOKEN_LETTUCE(Client.LETTUCE),
    TOKEN_JEDIS(Client.JEDIS),
    TIMESTAMP_LETTUCE(Client.LETTUCE),
    TIMESTAMP_JEDIS(Client.JEDIS);

    public final Client client;

    Stack(Client client) {
        this.client = client;
    }

    public boolean isToken() {
        return this == TOKEN_LETTUCE || this == TOKEN_JEDIS;
    }

    public static Stack token(Client client) {
        return client == Client.LETTUCE ? TOKEN_LETTUCE : TOKEN_JEDIS;
    }

    public static Stack timestamp(Client client) {
        return client == Client.LETTUCE ? TIMESTAMP_LETTUCE : TIMESTAMP_JEDIS;
    }

    public RedisLock lock(StringRedisTemplate template, LockSettings settings) {
        return isToken() ? new TokenRedisLock(template, settings) : new TimestampRedisLock(template, settings);
    }
}

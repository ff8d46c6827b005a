package io.github.redislock.internal.transport.portable;

import org.springframework.data.redis.connection.RedisConnection;

/** The client behind a factory, as far as its habits matter. It goes by name, because any of them may be absent. */
enum FactoryClient {
    LETTUCE,
    /** One connection of Jedis's pool. */
    POOLED_JEDIS,
    /** A Jedis client that picks a connection for each command. */
    SHARED_JEDIS,
    REDISSON,
    OTHER;

    static FactoryClient of(RedisConnection connection) {
        String type = connection.getNativeConnection().getClass().getName();
        if (type.startsWith("redis.clients.")) {
            return type.equals("redis.clients.jedis.Jedis") ? POOLED_JEDIS : SHARED_JEDIS;
        }
        return type.startsWith("io.lettuce.") ? LETTUCE : type.startsWith("org.redisson.") ? REDISSON : OTHER;
    }

    boolean isJedis() {
        return this == POOLED_JEDIS || this == SHARED_JEDIS;
    }
}

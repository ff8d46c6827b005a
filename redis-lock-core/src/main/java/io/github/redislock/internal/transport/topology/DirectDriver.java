package io.github.redislock.internal.transport.topology;

import static java.util.Objects.requireNonNull;

import io.github.redislock.internal.transport.redis.Address;
import io.github.redislock.internal.transport.redis.Connection;
import io.github.redislock.internal.transport.redis.Driver;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Opens private connections with the application's client library and settings. */
public interface DirectDriver extends Driver {

    /** Returns where the application's Redis is. */
    RedisConfiguration configuration();

    Connection connectToSentinel(Address sentinel);

    @Override
    default String name() {
        return "direct";
    }

    /** No getter reveals a static primary/replica set-up, so this reads the field that holds any such configuration. */
    static RedisConfiguration configurationOf(RedisConnectionFactory factory, @Nullable RedisConfiguration standalone) {
        return field(factory, "configuration") instanceof RedisConfiguration given ? given : requireNonNull(standalone);
    }

    /** Reads a setting that the factory has no getter for. */
    static @Nullable Object field(RedisConnectionFactory factory, String name) {
        return new DirectFieldAccessor(factory).getPropertyValue(name);
    }
}

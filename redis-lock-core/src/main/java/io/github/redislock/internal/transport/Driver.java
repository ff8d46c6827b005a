package io.github.redislock.internal.transport;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Opens connections with the application's client library and settings. Opening blocks, and throws on failure. */
interface Driver extends AutoCloseable {

    /** Where the application's Redis is. */
    RedisConfiguration configuration();

    Connection connect(Address server);

    Connection connectToSentinel(Address sentinel);

    /**
     * Subscribes on a new connection.
     *
     * @return a future that completes when the subscription ends, and ends it when completed
     */
    CompletableFuture<Void> subscribe(Address server, byte[] channel, Consumer<byte[]> onMessage);

    @Override
    void close();

    static Driver of(RedisConnectionFactory factory, Duration timeout) {
        if (AopProxyUtils.getSingletonTarget(factory) instanceof RedisConnectionFactory target) {
            return of(target, timeout);
        }
        // By name, because the other client's classes may be absent.
        for (Class<?> type = factory.getClass(); type != null; type = type.getSuperclass()) {
            if (type.getName().equals(LockRuntimeHints.LETTUCE_FACTORY)) {
                return LettuceDriver.create(factory, timeout);
            } else if (type.getName().equals(LockRuntimeHints.JEDIS_FACTORY)) {
                return JedisDriver.create(factory, timeout);
            }
        }
        throw new IllegalArgumentException("template must use a LettuceConnectionFactory or a JedisConnectionFactory, "
                + "but uses " + factory.getClass().getName());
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

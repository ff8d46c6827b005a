package io.github.redislock.internal.transport.redis;

import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** Opens connections to Redis. Opening blocks, and throws on failure. */
public interface Driver extends AutoCloseable {

    /** Returns the name of the transport, as the settings spell it. */
    String name();

    Connection connect(Address server);

    /**
     * Subscribes on a new connection.
     *
     * @return a future that completes when the subscription ends, and ends it when completed
     */
    CompletableFuture<Void> subscribe(Address server, byte[] channel, Consumer<byte[]> onMessage);

    /** Says which hash slot leads to each Cluster node, for a driver that can only route by key. */
    default void learnRoutes(Map<Address, Integer> slots) {}

    @Override
    void close();
}

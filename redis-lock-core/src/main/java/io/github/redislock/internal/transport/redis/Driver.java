package io.github.redislock.internal.transport.redis;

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

    /** Tells whether each connection is to one node of a Cluster. If not, what is behind it has to be tested. */
    boolean reachesClusterNodes();

    /** Tells whether the server is on this machine, where no holder can be cut off from it. It may block. */
    boolean isLocal(Address server, Connection connection);

    @Override
    void close();
}

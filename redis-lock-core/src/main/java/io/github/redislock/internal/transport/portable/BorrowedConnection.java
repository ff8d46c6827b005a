package io.github.redislock.internal.transport.portable;

import java.util.Properties;
import java.util.function.Function;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/**
 * A factory's connection, for a few commands. While Lettuce is backing off, every other process would wait for this one
 * to answer the roll call. So commands then go in a pipeline, for which Spring opens a new connection.
 */
@Slf4j
final class BorrowedConnection implements AutoCloseable {

    final RedisConnection connection;
    private final int slot;

    /** On a Cluster, the slot says which node the commands are for. */
    BorrowedConnection(RedisConnectionFactory factory, int slot) {
        this.connection = factory.getConnection();
        this.slot = slot;
    }

    /** Runs one command. */
    @Nullable
    Object call(Function<RedisConnection, @Nullable Object> command) {
        if (!isBackingOff()) {
            return command.apply(connection);
        }
        connection.openPipeline();
        Object unused = command.apply(connection);
        return connection.closePipeline().get(0);
    }

    boolean reaches(String runId) {
        return call(redis -> redis.serverCommands().info("server")) instanceof Properties info
                && runId.equals(info.getProperty("run_id"));
    }

    void hangUp() {
        if (!isBackingOff()) {
            hangUp(connection);
        }
    }

    /** Has the server close a client's connection, and lets the client find that out, so that a pool discards it. */
    static void hangUp(RedisConnection connection) {
        try {
            connection.execute("QUIT");
            connection.ping();
        } catch (RuntimeException expected) {
            log.trace("A connection has been closed", expected);
        }
    }

    @Override
    public void close() {
        connection.close();
    }

    private boolean isBackingOff() {
        return FactoryClient.of(connection) == FactoryClient.LETTUCE
                && LettuceBackOff.holdsUp(connection.getNativeConnection(), slot);
    }
}

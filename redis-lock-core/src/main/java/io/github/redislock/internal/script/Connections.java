package io.github.redislock.internal.script;

import static java.util.Objects.requireNonNull;

import io.github.redislock.internal.transport.RedisGateway;
import java.util.function.Supplier;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** The gateway of one lock, which is closed while the application is stopped and opened again by the next call. */
@RequiredArgsConstructor
final class Connections implements AutoCloseable {

    private final Supplier<RedisGateway> connect;

    /** It stays set after {@link #close}, since a closed gateway refuses every call. */
    private volatile @Nullable RedisGateway current;

    private volatile boolean disconnected = true;
    private boolean closed;

    RedisGateway gateway() {
        if (disconnected) {
            reconnect();
        }
        return requireNonNull(current);
    }

    void disconnect() {
        RedisGateway gateway;
        synchronized (this) {
            gateway = disconnected ? null : current;
            disconnected = true;
        }
        if (gateway != null) {
            gateway.close();
        }
    }

    @Override
    public void close() {
        synchronized (this) {
            closed = true;
        }
        disconnect();
    }

    private synchronized void reconnect() {
        if (disconnected && !closed) {
            current = connect.get();
            disconnected = false;
        }
    }
}

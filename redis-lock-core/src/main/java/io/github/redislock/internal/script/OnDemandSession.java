package io.github.redislock.internal.script;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.function.Supplier;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** A {@link RedisSession} that is closed while the application is stopped, and opened again by the next call. */
@RequiredArgsConstructor
final class OnDemandSession {

    private final Supplier<RedisSession> open;

    /** It stays set after {@link #close}, since a closed transport refuses every call. */
    private volatile @Nullable RedisSession current;

    private volatile boolean disconnected = true;

    @GuardedBy("this")
    private boolean closed;

    RedisSession get() {
        if (disconnected) {
            reconnect();
        }
        return requireNonNull(current);
    }

    void disconnect() {
        RedisSession session;
        synchronized (this) {
            session = disconnected ? null : current;
            disconnected = true;
        }
        if (session != null) {
            session.close();
        }
    }

    void close() {
        synchronized (this) {
            closed = true;
        }
        disconnect();
    }

    private synchronized void reconnect() {
        if (disconnected && !closed) {
            current = open.get();
            disconnected = false;
        }
    }
}

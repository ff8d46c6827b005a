package io.github.redislock.internal.script;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.Optional;
import java.util.function.Supplier;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** A {@link Presence} that is closed while the application is stopped, and opened again by the next call. */
@RequiredArgsConstructor
final class OnDemandPresence {

    private final Supplier<Presence> open;

    /** It stays set after {@link #close}, since a closed transport refuses every call. */
    private volatile @Nullable Presence current;

    private volatile boolean disconnected = true;

    @GuardedBy("this")
    private boolean closed;

    Presence get() {
        if (disconnected) {
            reconnect();
        }
        return requireNonNull(current);
    }

    /** Does not connect. */
    Optional<Presence> peek() {
        return disconnected ? Optional.empty() : Optional.ofNullable(current);
    }

    void disconnect() {
        Presence presence;
        synchronized (this) {
            presence = disconnected ? null : current;
            disconnected = true;
        }
        if (presence != null) {
            presence.transport.close();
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

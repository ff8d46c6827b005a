package io.github.redislock.redis;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.redislock.engine.Scheduler;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.StringJoiner;
import java.util.concurrent.CompletableFuture;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;

/** Keeps one {@link Session} open to a shard's primary: connects, checks it on a heartbeat, and replaces it. */
@Slf4j
final class Link {

    /** Called with no monitor held. */
    interface Observer {
        void up();

        /** An attempt to connect failed. */
        void unreachable(String reason);
    }

    private static final long RECONNECT_NANOS = MILLISECONDS.toNanos(100);

    final ServerHistory history;

    /** Completes when the first attempt to connect has ended, well or badly. */
    final CompletableFuture<Void> tried = new CompletableFuture<>();

    private final Environment environment;
    private final Observer observer;

    private volatile @Nullable Session session;
    private List<Address> candidates = List.of();
    private int rotation;
    private boolean connecting;
    private boolean outageLogged;
    private boolean closed;
    private long lastAttempt = -RECONNECT_NANOS;

    Link(Environment environment, Observer observer) {
        this.environment = environment;
        this.observer = observer;
        this.history = new ServerHistory(environment.settings);
    }

    @Nullable
    Session session() {
        return session;
    }

    /** Names the servers among which the primary is, and leaves the current one if it is not among them. */
    void pointAt(List<Address> addresses) {
        Session current;
        synchronized (this) {
            candidates = addresses;
            current = session;
        }
        if (current != null && !addresses.contains(current.address)) {
            drop(current);
        } else {
            connectSoon();
        }
    }

    synchronized boolean pointsAt(Address address) {
        return candidates.contains(address);
    }

    void drop(Session broken) {
        synchronized (this) {
            if (session != broken) {
                return;
            }
            session = null;
            rotation += broken.info == null ? 1 : 0; // Without INFO, only trying the next tells which is the primary.
        }
        broken.wire.close();
        connectSoon();
    }

    /** Drops a connection that has not answered for too long. */
    void abandon(Session silent) {
        silent.stalled = true;
        drop(silent);
    }

    void close() {
        synchronized (this) {
            closed = true;
        }
        pointAt(List.of());
    }

    private synchronized void connectSoon() {
        if (session == null && !connecting && !closed) {
            connecting = true;
            environment.scheduler.at(lastAttempt + RECONNECT_NANOS, () -> environment.connector.execute(this::connect));
        }
    }

    private void connect() {
        List<Address> addresses;
        synchronized (this) {
            lastAttempt = environment.now();
            addresses = new ArrayList<>(candidates);
            Collections.rotate(addresses, -rotation);
        }
        StringJoiner failures = new StringJoiner("; ");
        Session opened = null;
        for (int i = 0; i < addresses.size() && opened == null; i++) {
            try {
                opened = Session.open(environment, addresses.get(i));
            } catch (RuntimeException e) {
                failures.add("Redis at " + addresses.get(i) + " cannot be used: " + Environment.reason(e));
            }
        }
        if (opened != null) {
            adopt(opened);
        } else {
            failed(failures.toString());
        }
        tried.complete(null);
        connectSoon();
    }

    private void adopt(Session opened) {
        boolean changed;
        synchronized (this) {
            connecting = false;
            outageLogged = false;
            if (!candidates.contains(opened.address)) {
                opened.wire.close();
                return;
            }
            changed = opened.info != null && history.connected(opened.info, environment.now());
            session = opened;
        }
        if (changed) {
            long pause = NANOSECONDS.toMillis(history.pauseNanos(environment.now()));
            log.warn(
                    "Redis restarted or failed over, and is now at {}. Locks are granted again in {} ms",
                    opened.address,
                    pause);
            environment.events.serverChanged();
        }
        beatLater(opened);
        observer.up();
    }

    private void failed(String reason) {
        boolean first;
        synchronized (this) {
            connecting = false;
            first = !outageLogged && !closed;
            outageLogged = true;
        }
        if (first) {
            log.warn("Locks are unavailable until Redis is back. {}", reason);
        }
        observer.unreachable(reason);
    }

    private void beatLater(Session watched) {
        environment.after(Environment.heartbeatNanos(environment.settings), () -> {
            if (session == watched) {
                beat(watched);
            }
        });
    }

    private void beat(Session watched) {
        Scheduler.Timer silence = environment.scheduler.at(
                environment.now() + environment.settings.commandTimeout().toNanos(), () -> abandon(watched));
        watched.heartbeat(environment).whenComplete((info, failure) -> {
            silence.cancel();
            if (failure != null || info.filter(ServerInfo::isReplica).isPresent()) {
                drop(watched);
            } else if (session == watched) {
                info.ifPresent(fresh -> history.observe(fresh, environment.now()));
                beatLater(watched);
            }
        });
    }
}

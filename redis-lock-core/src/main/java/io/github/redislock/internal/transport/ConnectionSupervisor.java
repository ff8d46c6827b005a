package io.github.redislock.internal.transport;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.redislock.LockUnavailableException;
import io.github.redislock.internal.concurrent.Identifiers;
import io.github.redislock.internal.trust.ServerTrust;
import io.github.redislock.internal.trust.Survey;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one {@link PrimaryConnection} open to a shard's primary, and tells its {@link ServerTrust} what the authority says.
 * Its monitor makes "this is still the session" and a call on the trust one step.
 */
@Slf4j
final class ConnectionSupervisor {

    /** Called with no monitor held. */
    interface Observer {

        void up(PrimaryConnection primary);

        void down(PrimaryConnection primary);

        /** An attempt to connect failed. */
        void unreachable(String reason);

        /** Something has been learnt that may confirm a lease or end a grace. */
        void informed();

        void authorityNeeded();
    }

    private static final long RECONNECT_NANOS = MILLISECONDS.toNanos(100);
    private static final int MAX_SUSPECT_KEYS = 256;

    final ServerTrust trust;
    final Set<String> suspectKeys = ConcurrentHashMap.newKeySet();

    /** Completes when the first attempt to connect has ended, well or badly. */
    final CompletableFuture<Void> tried = new CompletableFuture<>();

    private final Environment environment;
    private final Observer observer;
    private final Authority authority;

    private volatile @Nullable PrimaryConnection primary;
    private volatile @Nullable Heartbeat heartbeat;
    private @Nullable Address accepted;
    private List<Address> candidates = List.of();
    private int homeSlot;
    private int listedReplicas;
    private long vouchedAt = Long.MIN_VALUE;
    private boolean connecting;
    private boolean outageLogged;
    private boolean closed;
    private long lastAttempt = -RECONNECT_NANOS;

    ConnectionSupervisor(Environment environment, Authority authority, Observer observer) {
        this.environment = environment;
        this.authority = authority;
        this.observer = observer;
        this.trust = new ServerTrust(environment.timing);
    }

    @Nullable
    PrimaryConnection primary() {
        return primary;
    }

    /**
     * Names the addresses at which to look for the primary, and leaves the current one if it is not among them.
     *
     * @param slot a hash slot that the primary owns, in which it keeps its witness
     * @param replicas how many the authority lists for it
     */
    void pointAt(List<Address> addresses, int slot, int replicas) {
        PrimaryConnection current;
        boolean moved;
        synchronized (this) {
            current = primary;
            moved = current != null && (!addresses.contains(current.address) || slot != homeSlot);
            vouchedAt = addresses.equals(candidates) ? vouchedAt : Long.MIN_VALUE;
            candidates = addresses;
            homeSlot = slot;
            listedReplicas = replicas;
        }
        if (moved) {
            drop(requireNonNull(current));
        }
        connectSoon();
    }

    synchronized boolean pointsAt(Address address) {
        return candidates.contains(address);
    }

    synchronized int listedReplicas() {
        return listedReplicas;
    }

    /** The authority, asked at {@code askedAt}, named the server at this address. */
    void named(Address address, long askedAt, boolean healthy) {
        synchronized (this) {
            if (!candidates.contains(address)) {
                return;
            }
            vouchedAt = healthy ? Math.max(vouchedAt, askedAt) : vouchedAt;
            notifyAll();
            if (accepted != null && candidates.contains(accepted)) {
                trust.named(NANOSECONDS.toMillis(askedAt), healthy);
            }
        }
        observer.informed();
    }

    /** A connection that was opened at {@code askedAt} reached the same server as this session. */
    void confirmed(PrimaryConnection checked, long askedAt) {
        synchronized (this) {
            if (primary == checked) {
                trust.named(NANOSECONDS.toMillis(askedAt), true);
            }
        }
        observer.informed();
    }

    /** Tells whether the last attempt to connect failed. */
    synchronized boolean isOut() {
        return outageLogged;
    }

    /** Where the configured address is the authority, a new connection to it is all the answer there is. */
    synchronized boolean isVouchedForSince(long instant) {
        return !authority.namesServers() || vouchedAt >= instant - MILLISECONDS.toNanos(environment.timing.heartbeat());
    }

    void awaitAuthority(long since) {
        observer.authorityNeeded();
        long deadline =
                environment.now() + environment.settings.commandTimeout().toNanos() / 2;
        synchronized (this) {
            try {
                while (!isVouchedForSince(since) && environment.now() < deadline) {
                    NANOSECONDS.timedWait(this, deadline - environment.now());
                }
            } catch (InterruptedException closing) {
                Thread.currentThread().interrupt();
            }
            if (!isVouchedForSince(since)) {
                throw new LockUnavailableException(lackOfAuthority());
            }
        }
    }

    String lackOfAuthority() {
        return authority.silence();
    }

    /** Examines the server at an address. Once it is accepted, the trust is about that server and no other. */
    synchronized ServerTrust.Step examine(Address address, Survey survey) {
        ServerTrust.Step step = trust.examine(survey, Identifiers.random());
        accepted = step == ServerTrust.Plain.PROCEED ? address : accepted;
        return step;
    }

    void lookSoon() {
        Heartbeat current = heartbeat;
        if (current != null) {
            current.look();
        }
    }

    void drop(PrimaryConnection broken) {
        synchronized (this) {
            if (primary != broken) {
                return;
            }
            primary = null;
        }
        broken.connection.close();
        observer.down(broken);
        connectSoon();
    }

    void close() {
        synchronized (this) {
            closed = true;
        }
        pointAt(List.of(), 0, 0);
    }

    private synchronized void connectSoon() {
        if (primary == null && !connecting && !closed) {
            connecting = true;
            environment.scheduler.at(lastAttempt + RECONNECT_NANOS, () -> environment.connector.execute(this::connect));
        }
    }

    private void connect() {
        try {
            List<Address> addresses;
            int slot;
            synchronized (this) {
                lastAttempt = environment.now();
                addresses = List.copyOf(candidates);
                slot = homeSlot;
            }
            StringJoiner failures = new StringJoiner("; ");
            if (addresses.stream().noneMatch(address -> connectTo(address, slot, failures))) {
                failed(failures.toString());
            }
        } finally {
            // Even after an Error, such as running out of memory, or there would never be another attempt.
            synchronized (this) {
                connecting = false;
            }
            tried.complete(null);
            connectSoon();
        }
    }

    private boolean connectTo(Address address, int slot, StringJoiner failures) {
        long startedAt = environment.now();
        Connection connection = null;
        try {
            connection = environment.driver.connect(address);
            if (adopt(new Handshake(environment, address, connection, slot).run(this), slot, startedAt)) {
                connection = null;
            }
            return true;
        } catch (RuntimeException e) {
            failures.add("Redis at " + address + " cannot be used: " + Environment.reason(e));
            if (connection == null && authority.namesServers() && Environment.isConnectionRefused(e)) {
                refusedToConnect(address, startedAt);
            }
            return false;
        } finally {
            if (connection != null) {
                connection.close();
            }
        }
    }

    private synchronized void refusedToConnect(Address address, long askedAt) {
        if (address.equals(accepted)) {
            trust.refusedToConnect(NANOSECONDS.toMillis(askedAt), NANOSECONDS.toMillis(environment.now()));
        }
    }

    private boolean adopt(PrimaryConnection opened, int slot, long startedAt) {
        Heartbeat beats = new Heartbeat(environment, this, opened, observer::informed);
        synchronized (this) {
            if (!candidates.contains(opened.address) || slot != homeSlot) {
                return false;
            }
            if (authority.namesServers() ? vouchedAt > Long.MIN_VALUE : candidates.size() == 1) {
                trust.named(NANOSECONDS.toMillis(authority.namesServers() ? vouchedAt : startedAt), true);
            }
            if (suspectKeys.size() > MAX_SUSPECT_KEYS) {
                suspectKeys.clear();
            }
            outageLogged = false;
            heartbeat = beats;
            primary = opened;
        }
        beats.look();
        observer.up(opened);
        return true;
    }

    private void failed(String reason) {
        boolean first;
        synchronized (this) {
            first = !outageLogged && !closed;
            outageLogged = true;
        }
        if (first) {
            log.warn("Locks are unavailable until Redis is back. {}", reason);
        }
        observer.unreachable(reason);
    }
}

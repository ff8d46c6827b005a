package io.github.redislock.internal.transport.primary;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.internal.concurrent.Identifiers;
import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.transport.redis.Address;
import io.github.redislock.internal.transport.redis.Connection;
import io.github.redislock.internal.transport.redis.Errors;
import io.github.redislock.internal.trust.Look;
import io.github.redislock.internal.trust.ServerTrust;
import io.github.redislock.internal.trust.Survey;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one {@link PrimaryConnection} open to the primary of one shard, and tells its {@link ServerTrust} what the authority says.
 * Its monitor makes "this is still the connection" and a call on the trust one step.
 */
@Slf4j
public final class ConnectionSupervisor implements Handshake.Examiner, Heartbeat.Supervisor {

    /** Called with no monitor held. */
    public interface Observer {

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

    public final ServerTrust trust;
    private final Set<String> suspectKeys = ConcurrentHashMap.newKeySet();

    /** Completes when the first attempt to connect has ended, well or badly. */
    public final CompletableFuture<Void> tried = new CompletableFuture<>();

    private final Scheduler scheduler;
    private final Policy policy;
    private final Connector connector;
    private final Observer observer;
    private final Authority authority;

    private volatile @Nullable PrimaryConnection primary;
    private volatile @Nullable Heartbeat heartbeat;

    @GuardedBy("this")
    private @Nullable Address accepted;

    @GuardedBy("this")
    private List<Address> candidates = List.of();

    @GuardedBy("this")
    private int homeSlot;

    @GuardedBy("this")
    private int listedReplicas;

    @GuardedBy("this")
    private long vouchedAt = Long.MIN_VALUE;

    @GuardedBy("this")
    private boolean connecting;

    @GuardedBy("this")
    private @Nullable String outage;

    @GuardedBy("this")
    private boolean closed;

    @GuardedBy("this")
    private long lastAttempt = -RECONNECT_NANOS;

    public ConnectionSupervisor(
            Scheduler scheduler, Policy policy, Connector connector, Authority authority, Observer observer) {
        this.scheduler = scheduler;
        this.policy = policy;
        this.connector = connector;
        this.authority = authority;
        this.observer = observer;
        this.trust = new ServerTrust(policy.timing());
    }

    public @Nullable PrimaryConnection primary() {
        return primary;
    }

    /**
     * Names the addresses at which to look for the primary, and leaves the current one if it is not among them.
     *
     * @param slot a hash slot that the primary owns, in which it keeps its witness
     * @param replicas how many the authority lists for it
     */
    public void pointAt(List<Address> addresses, int slot, int replicas) {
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

    public synchronized boolean pointsAt(Address address) {
        return candidates.contains(address);
    }

    @Override
    public synchronized int listedReplicas() {
        return listedReplicas;
    }

    /** The authority, asked at {@code askedAt}, named the server at this address. */
    public void named(Address address, long askedAt, boolean healthy) {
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
    public void confirmed(PrimaryConnection checked, long askedAt) {
        synchronized (this) {
            if (primary == checked) {
                trust.named(NANOSECONDS.toMillis(askedAt), true);
            }
        }
        observer.informed();
    }

    /** Returns why the last attempt to connect failed, if it did. */
    public synchronized Optional<String> outage() {
        return Optional.ofNullable(outage);
    }

    /** Where the configured address is the authority, a new connection to it is all the answer there is. */
    @Override
    public synchronized boolean isVouchedForSince(long instant) {
        return !authority.namesServers() || vouchedAt >= instant - policy.heartbeatNanos();
    }

    @Override
    public void awaitAuthority(long since) {
        observer.authorityNeeded();
        long deadline = scheduler.now() + policy.commandTimeout().toNanos() / 2;
        synchronized (this) {
            try {
                while (!isVouchedForSince(since) && scheduler.now() < deadline) {
                    NANOSECONDS.timedWait(this, deadline - scheduler.now());
                }
            } catch (InterruptedException closing) {
                Thread.currentThread().interrupt();
            }
            if (!isVouchedForSince(since)) {
                throw new LockUnavailableException(lackOfAuthority());
            }
        }
    }

    public String lackOfAuthority() {
        return authority.silence();
    }

    /** Examines the server at an address. Once it is accepted, the trust is about that server and no other. */
    @Override
    public synchronized ServerTrust.Step examine(Address address, Survey survey) {
        ServerTrust.Step step = trust.examine(survey, Identifiers.random());
        accepted = step == ServerTrust.Plain.PROCEED ? address : accepted;
        return step;
    }

    @Override
    public Set<String> suspectKeys() {
        return suspectKeys;
    }

    @Override
    public boolean isCurrent(PrimaryConnection candidate) {
        return primary == candidate;
    }

    @Override
    public synchronized ServerTrust.Step observe(PrimaryConnection seenOn, Look look) {
        return primary == seenOn ? trust.observe(look) : ServerTrust.Plain.PROCEED;
    }

    /** Judges a grant or renewal. One from a connection that has since been given up never counts. */
    public synchronized ServerTrust.Verdict judge(PrimaryConnection from, long answeredAt, int acks) {
        return primary == from ? trust.judge(NANOSECONDS.toMillis(answeredAt), acks) : ServerTrust.Verdict.UNCONFIRMED;
    }

    /** Tells whether a grant would count now with nothing more to wait for: there is no replica, and no grace. */
    public synchronized boolean countsUnconfirmed(long now) {
        long millis = NANOSECONDS.toMillis(now);
        return primary != null
                && policy.minimumAcks() == 0
                && trust.replicas() == 0
                && trust.graceLeft(millis) == 0
                && trust.judge(millis, 0) == ServerTrust.Verdict.CONFIRMED;
    }

    public void lookSoon() {
        Heartbeat current = heartbeat;
        if (current != null) {
            current.look();
        }
    }

    @Override
    public void drop(PrimaryConnection broken) {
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

    public void close() {
        synchronized (this) {
            closed = true;
        }
        pointAt(List.of(), 0, 0);
    }

    private synchronized void connectSoon() {
        if (primary == null && !connecting && !closed) {
            connecting = true;
            scheduler.at(lastAttempt + RECONNECT_NANOS, () -> connector.inBackground(this::connect));
        }
    }

    private void connect() {
        try {
            List<Address> addresses;
            int slot;
            synchronized (this) {
                lastAttempt = scheduler.now();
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
        long startedAt = scheduler.now();
        Connection connection = null;
        try {
            connection = connector.connect(address);
            if (adopt(connector.handshake(address, connection, slot).run(this), slot, startedAt)) {
                connection = null;
            }
            return true;
        } catch (RuntimeException e) {
            failures.add("Redis at " + address + " cannot be used: " + Errors.reason(e));
            if (connection == null && authority.namesServers() && Errors.isConnectionRefused(e)) {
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
            trust.refusedToConnect(NANOSECONDS.toMillis(askedAt), NANOSECONDS.toMillis(scheduler.now()));
        }
    }

    private boolean adopt(PrimaryConnection opened, int slot, long startedAt) {
        Heartbeat beats = new Heartbeat(scheduler, policy.commandTimeout(), trust, this, opened, observer::informed);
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
            outage = null;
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
            first = outage == null && !closed;
            outage = reason;
        }
        if (first) {
            log.warn("Locks are unavailable until Redis is back. {}", reason);
        }
        observer.unreachable(reason);
    }
}

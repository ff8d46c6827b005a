package io.github.redislock.internal.transport.primary;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.recovery.Cause;
import io.github.redislock.internal.recovery.Clearance;
import io.github.redislock.internal.recovery.Heartbeat;
import io.github.redislock.internal.recovery.PrimarySession;
import io.github.redislock.internal.recovery.Replay;
import io.github.redislock.internal.recovery.ServerState;
import io.github.redislock.internal.recovery.Timing;
import io.github.redislock.internal.transport.redis.Address;
import io.github.redislock.internal.transport.redis.Connection;
import io.github.redislock.internal.transport.redis.Errors;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicReference;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one {@link PrimaryConnection} open to the primary of one shard, and tells the {@link PrimarySession} what that
 * and the authority say. Its monitor makes "this is still the connection" and a call on the session one step.
 */
@Slf4j
public final class ConnectionSupervisor {

    /** Called with no monitor held. */
    public interface Observer {
        /** An attempt to connect that began at {@code startedAt} has succeeded. */
        void up(PrimaryConnection primary, long startedAt);

        void down(PrimaryConnection primary);

        /** An attempt to connect failed. */
        void unreachable(String reason);

        /** The session's clearance may have changed. */
        void informed();

        /** Blocks until the replay is complete, and throws if it is not. */
        void replay(Replay replay, boolean wasEmpty);

        void flushed();
    }

    private static final long RECONNECT_NANOS = MILLISECONDS.toNanos(100);
    private static final long MAX_REST_NANOS = MILLISECONDS.toNanos(300);
    private static final int MAX_SUSPECT_KEYS = 256;

    public final PrimarySession session;
    public final RecoveryLog recoveries;

    /** Completes when the first attempt to connect has ended, well or badly. */
    public final CompletableFuture<Void> tried = new CompletableFuture<>();

    private final Set<String> suspectKeys = ConcurrentHashMap.newKeySet();
    private final Scheduler scheduler;
    private final Connector connector;
    private final Observer observer;
    private final Authority authority;

    private volatile @Nullable PrimaryConnection primary;
    private volatile @Nullable HeartbeatLoop heartbeats;
    private volatile String silence;

    /** The connection whose handshake is going on. */
    private final AtomicReference<@Nullable Connection> examined = new AtomicReference<>();

    private volatile @Nullable String unsuitability;

    /** What the server answered to the last heartbeat, if that was an error. */
    volatile @Nullable String refusal;

    @GuardedBy("this")
    private Target target = Target.at(List.of());

    @GuardedBy("this")
    private long epoch;

    @GuardedBy("this")
    private boolean connecting;

    @GuardedBy("this")
    private @Nullable String outage;

    @GuardedBy("this")
    private boolean closed;

    @GuardedBy("this")
    private long nextAttemptAt;

    public ConnectionSupervisor(
            Connector connector,
            Authority authority,
            PrimarySession session,
            RecoveryLog.Listener listener,
            Observer observer) {
        this.scheduler = connector.scheduler;
        this.connector = connector;
        this.authority = authority;
        this.silence = authority.silence();
        this.session = session;
        this.recoveries = new RecoveryLog(scheduler, listener);
        this.observer = observer;
    }

    public @Nullable PrimaryConnection primary() {
        return primary;
    }

    public boolean isCurrent(PrimaryConnection candidate) {
        return primary == candidate;
    }

    /** Says where to look for the primary, and leaves the current one if that has changed. */
    public void pointAt(Target next) {
        PrimaryConnection left = null;
        Connection unwanted = null;
        synchronized (this) {
            if (!next.equals(target)) {
                unwanted = examined.getAndSet(null);
                left = detach(primary);
                if (!next.addresses().equals(target.addresses()) || !next.node().equals(target.node())) {
                    session.forgetNaming();
                }
                target = next;
            }
        }
        hangUp(left);
        if (unwanted != null) {
            unwanted.close(); // Its server may be dead, and the next attempt would wait for that one to time out.
        }
        connectSoon();
    }

    public synchronized boolean pointsAt(Address address) {
        return target.addresses().contains(address);
    }

    /** The authority, asked at {@code askedAt}, named the server at this address as the primary of these slots. */
    public void named(Address address, long askedAt, BitSet slots) {
        synchronized (this) {
            if (pointsAt(address)) {
                session.named(NANOSECONDS.toMillis(askedAt), slots);
            }
        }
        informed();
    }

    /** The authority, asked at {@code askedAt}, named the server behind this connection as the only primary. */
    public void confirmed(PrimaryConnection checked, long askedAt, BitSet slots) {
        synchronized (this) {
            if (primary == checked) {
                session.named(NANOSECONDS.toMillis(askedAt), slots);
            }
        }
        informed();
    }

    /** Says why the authority has not named the server. */
    public void unconfirmed(String reason) {
        log.debug("Redis is not believed: {}", reason);
        silence = reason;
    }

    /** Gives up a connection that the authority does not take for the primary's. */
    public void refused(PrimaryConnection wrong, String reason) {
        unconfirmed(reason);
        drop(wrong);
    }

    /** Returns why the last attempt to connect failed, if it did. */
    public synchronized Optional<String> outage() {
        return Optional.ofNullable(outage);
    }

    /** Returns why the server that was reached last can never be used, if that is so. */
    public Optional<String> unsuitability() {
        return Optional.ofNullable(unsuitability);
    }

    /** Returns why the primary grants nothing, if it does not. */
    public Optional<String> obstacle() {
        long now = NANOSECONDS.toMillis(scheduler.now());
        Clearance clearance = session.clearance();
        if (now < clearance.believedUntil() && !clearance.grants().isEmpty()) {
            return Optional.empty();
        }
        boolean connected = primary != null;
        return (connected && !session.isNamed(now) ? Optional.of(silence) : outage().or(recoveries::obstacle))
                .or(() -> Optional.of(
                        connected && now < clearance.believedUntil()
                                ? "this process is waiting for the others to acknowledge it. One that was killed or is frozen delays that by up to "
                                        + Timing.GRACE + " ms"
                                : Objects.requireNonNullElse(refusal, connector.policy.noAnswer())));
    }

    /** Has the next heartbeat sent as soon as the session wants it. */
    public void reschedule() {
        HeartbeatLoop current = heartbeats;
        if (current != null) {
            current.schedule();
        }
    }

    /** A script has found that its epoch is over. Nothing more is sent until a heartbeat has shown the next. */
    public void outdated(PrimaryConnection on, PrimaryConnection.Setup setup) {
        on.outdated = setup;
        reschedule();
    }

    public void drop(PrimaryConnection broken) {
        PrimaryConnection left;
        synchronized (this) {
            left = detach(broken);
        }
        hangUp(left);
        connectSoon();
    }

    /** Takes this process's name off the list. Its leases must have ended. */
    public CompletableFuture<?> leave(String member) {
        PrimaryConnection current = primary;
        return current == null
                ? CompletableFuture.completedFuture(null)
                : current.connection.send(List.of(ServerScripts.LEAVE.eval(current.recoveryKeys(), member)));
    }

    public void close() {
        synchronized (this) {
            closed = true;
        }
        pointAt(Target.at(List.of()));
        recoveries.close();
    }

    synchronized @Nullable Heartbeat heartbeat(PrimaryConnection on, long now) {
        return primary == on ? session.heartbeat(now, on.isClusterNode()) : null;
    }

    synchronized void ignored(PrimaryConnection on, Heartbeat sent, long serverTime, long now) {
        if (primary == on) {
            session.ignored(sent, serverTime, now);
        }
    }

    void heard(PrimaryConnection on, Heartbeat sent, ServerState state, long now) {
        Replay replay;
        boolean flushed;
        synchronized (this) {
            if (primary != on) {
                return;
            }
            replay = session.heard(sent, state, now);
            flushed = epoch != 0 && epoch != state.epoch() && !state.recovering();
            epoch = state.epoch();
            outage = null;
            recoveries.observe(on.address, state);
        }
        observer.informed();
        if (replay != null) {
            connector.inBackground(() -> replay(replay, state.cause() == Cause.EMPTY_SERVER));
        } else if (flushed) {
            observer.flushed();
        }
    }

    /** A server that accepts a connection and then refuses its first heartbeat cannot be used either. */
    void broke(PrimaryConnection broken, Throwable failure) {
        boolean unusable = isCurrent(broken) && broken.setup == null;
        drop(broken);
        if (unusable) {
            failed(cannotBeUsed(broken.address, failure));
        }
    }

    private void replay(Replay replay, boolean wasEmpty) {
        boolean complete = false;
        try {
            observer.replay(replay, wasEmpty);
            complete = true;
        } catch (RuntimeException e) {
            log.debug("A replay did not finish, and starts again if it is still wanted", e);
        } finally {
            session.replayEnded(replay, complete);
        }
        informed();
    }

    private void informed() {
        reschedule();
        observer.informed();
    }

    /** Returns the connection if it was the one in use, and now is not. */
    @GuardedBy("this")
    private @Nullable PrimaryConnection detach(@Nullable PrimaryConnection connection) {
        if (connection == null || primary != connection) {
            return null;
        }
        primary = null;
        session.disconnected();
        if (!authority.namesServers()) {
            session.forgetNaming();
        }
        return connection;
    }

    private void hangUp(@Nullable PrimaryConnection left) {
        if (left != null) {
            left.connection.close();
            observer.down(left);
        }
    }

    private synchronized void connectSoon() {
        if (primary == null && !connecting && !closed) {
            connecting = true;
            scheduler.at(nextAttemptAt, () -> connector.inBackground(this::connect));
        }
    }

    private void connect() {
        long startedAt = scheduler.now();
        try {
            Target wanted;
            synchronized (this) {
                wanted = target;
            }
            StringJoiner failures = new StringJoiner("; ");
            if (wanted.addresses().stream().noneMatch(address -> connectTo(address, wanted, failures))) {
                failed(failures.toString());
            }
        } finally {
            // Even after an Error, such as running out of memory, or there would never be another attempt.
            synchronized (this) {
                // A slow attempt may mean that everything is overloaded, and a fleet should not come back in step.
                long rest = Math.min(MAX_REST_NANOS, RECONNECT_NANOS + scheduler.now() - startedAt);
                nextAttemptAt = primary == null
                        ? scheduler.now() + ThreadLocalRandom.current().nextLong(rest / 2, rest * 3 / 2)
                        : startedAt + RECONNECT_NANOS;
                connecting = false;
            }
            tried.complete(null);
            connectSoon();
        }
    }

    private boolean connectTo(Address address, Target wanted, StringJoiner failures) {
        long startedAt = scheduler.now();
        try {
            Connection connection = connector.connect(address);
            examined.set(connection);
            if (isTarget(wanted)) {
                adopt(connector.handshake(connection).open(address, wanted, suspectKeys), startedAt);
            }
            return true;
        } catch (RuntimeException e) {
            if (!isTarget(wanted)) {
                return true;
            }
            failures.add(cannotBeUsed(address, e));
            if (e instanceof UnsuitableServerException) {
                unsuitability = cannotBeUsed(address, e);
            }
            return false;
        } finally {
            Optional.ofNullable(examined.getAndSet(null)).ifPresent(Connection::close);
        }
    }

    private synchronized boolean isTarget(Target wanted) {
        return wanted.equals(target);
    }

    private void adopt(PrimaryConnection opened, long startedAt) {
        synchronized (this) {
            if (examined.getAndSet(null) == null) {
                return; // The target has changed.

            } else if (suspectKeys.size() > MAX_SUSPECT_KEYS) {
                suspectKeys.clear();
            }
            session.connected(opened.server);
            heartbeats = new HeartbeatLoop(connector, this, opened);
            primary = opened;
            unsuitability = null;
        }
        if (opened.identity.isAnonymous()) {
            connector.warnings.once(
                    "Redis denies INFO, or hides who it is. So each lock has a second copy, and a new connection can start a recovery. Grant +info to avoid that");
        }
        observer.up(opened, startedAt);
        reschedule();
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

    private static String cannotBeUsed(Address address, Throwable failure) {
        return "Redis at " + address + " cannot be used: " + Errors.reason(failure);
    }
}

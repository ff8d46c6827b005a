package io.github.redislock.internal.transport.primary;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.recovery.Heartbeat;
import io.github.redislock.internal.recovery.ServerState;
import io.github.redislock.internal.recovery.Timing;
import io.github.redislock.internal.transport.redis.Reply;
import io.github.redislock.internal.transport.redis.Script;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;

/** Sends the heartbeats on one connection, one at a time, and gives the connection up if it is silent or has changed. */
@Slf4j
@RequiredArgsConstructor
final class HeartbeatLoop {

    private static final CompletableFuture<Void> DONE = CompletableFuture.completedFuture(null);

    private final Connector connector;
    private final ConnectionSupervisor supervisor;
    private final PrimaryConnection primary;

    @GuardedBy("this")
    private Scheduler.@Nullable Timer next;

    @GuardedBy("this")
    private long nextAt;

    @GuardedBy("this")
    private boolean beating;

    /** Only the heartbeat that is under way uses this. */
    private boolean scriptLoaded;

    private volatile long restUntil;

    /** Sets the timer, after anything that may have made the next heartbeat due sooner. */
    synchronized void schedule() {
        // While there is nothing to send, the next naming sets the timer.
        if (beating
                || !supervisor.isCurrent(primary)
                || !supervisor.session.wantsHeartbeats(millis(), primary.isClusterNode())) {
            return;
        }
        PrimaryConnection.Setup setup = primary.setup;
        long due = setup == null || primary.isUpToDate(setup)
                ? Math.max(restUntil, supervisor.session.nextHeartbeatAt(connector.policy.heartbeatMillis()))
                : restUntil;
        if (next == null || due < nextAt) {
            Optional.ofNullable(next).ifPresent(Scheduler.Timer::cancel);
            nextAt = due;
            next = connector.scheduler.at(MILLISECONDS.toNanos(due), this::start);
        }
    }

    private void start() {
        synchronized (this) {
            if (beating) {
                return;
            }
            beating = true;
            next = null;
        }
        DONE.thenCompose(unused -> beat()).whenComplete((done, failure) -> end(failure));
    }

    private CompletableFuture<Void> beat() {
        Heartbeat sent = supervisor.heartbeat(primary, millis());
        if (sent == null) {
            restUntil = millis() + Timing.HURRY;
            return DONE;
        }
        return primary.connection
                .ask(connector.policy.commandTimeout(), HeartbeatCall.request(primary, sent, !scriptLoaded))
                .thenCompose(replies -> read(sent, replies.get(0), millis()));
    }

    private CompletableFuture<Void> read(Heartbeat sent, Reply reply, long answeredAt) {
        // Where the servers will not say who they are, a lost script is the only sign of a restart.
        scriptLoaded = !(scriptLoaded && reply.lacksScript() && primary.backends.areIdentified());
        if (!scriptLoaded) {
            return beat();
        }
        supervisor.refusal = reply.error() == null ? null : Reply.refusal(reply.error());
        if (HeartbeatCall.wasIgnored(reply.orThrow())) {
            supervisor.ignored(primary, sent, reply.number(0), answeredAt);
            restUntil = answeredAt + Timing.HURRY;
            return DONE;
        }
        ServerState state = HeartbeatCall.state(reply);
        primary.lone = state.lone();
        return (isSetUpFor(state) ? DONE : CompletableFuture.runAsync(() -> setUp(state), connector::inBackground))
                .thenRun(() -> supervisor.heard(primary, sent, state, answeredAt));
    }

    private void end(@Nullable Throwable failure) {
        if (failure != null) {
            log.debug("Gave up the connection to {}", primary.address, failure);
            supervisor.broke(primary, failure);
        }
        synchronized (this) {
            beating = false;
        }
        schedule();
    }

    private boolean isSetUpFor(ServerState state) {
        PrimaryConnection.Setup setup = primary.setup;
        return setup != null
                && primary.isUpToDate(setup)
                && setup.epoch() == state.epoch()
                && setup.tokenFloor() == state.tokenFloor();
    }

    /** Blocks. */
    private void setUp(ServerState state) {
        Script script = ServerScripts.lockScript(
                primary, state, connector.lockScript.apply(state.eviction() != ServerState.Eviction.NO_EVICTION));
        connector.handshake(primary.connection).load(script, primary.backends);
        primary.setup = new PrimaryConnection.Setup(state.epoch(), state.eviction(), state.tokenFloor(), script);
    }

    private long millis() {
        return NANOSECONDS.toMillis(connector.scheduler.now());
    }
}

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
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;

/** Sends the heartbeats on one connection, one at a time, and gives the connection up if it is silent or has changed. */
@Slf4j
@RequiredArgsConstructor
final class HeartbeatLoop {

    private final Connector connector;
    private final ConnectionSupervisor supervisor;
    private final PrimaryConnection primary;

    @GuardedBy("this")
    private Scheduler.@Nullable Timer next;

    @GuardedBy("this")
    private boolean beating;

    /** Only the thread that is beating uses this. */
    private boolean scriptLoaded;

    private volatile long restUntil;

    /** Sets the timer, after anything that may have made the next heartbeat due sooner. */
    synchronized void schedule() {
        if (beating) {
            return;
        } else if (next != null) {
            next.cancel();
        }
        // While the server is not believed there is nothing to send, and the next naming sets the timer.
        if (supervisor.isCurrent(primary) && supervisor.session.isNamed(millis())) {
            long due = supervisor.session.nextHeartbeatAt(connector.policy.heartbeatMillis());
            PrimaryConnection.Setup setup = primary.setup;
            due = setup == null || primary.isUpToDate(setup) ? due : 0;
            next = connector.scheduler.at(MILLISECONDS.toNanos(Math.max(restUntil, due)), this::start);
        }
    }

    private synchronized void start() {
        if (!beating) {
            beating = true;
            connector.inBackground(this::run);
        }
    }

    private void run() {
        try {
            beat();
        } catch (RuntimeException e) {
            log.debug("Gave up the connection to {}", primary.address, e);
            supervisor.broke(primary, e);
        } finally {
            synchronized (this) {
                beating = false;
            }
            schedule();
        }
    }

    private void beat() {
        Heartbeat sent = supervisor.heartbeat(primary, millis());
        if (sent == null) {
            restUntil = millis() + Timing.HURRY;
            return;
        }
        Reply reply = primary.connection
                .exchange(connector.policy.commandTimeout(), HeartbeatCall.request(primary, sent, !scriptLoaded))
                .get(0)
                .orThrow();
        long answeredAt = millis();
        scriptLoaded = true;
        if (HeartbeatCall.wasIgnored(reply)) {
            supervisor.ignored(primary, sent, reply.number(0), answeredAt);
        } else {
            ServerState state = HeartbeatCall.state(reply);
            primary.lone = state.lone();
            setUp(state);
            supervisor.heard(primary, sent, state, answeredAt);
        }
    }

    private void setUp(ServerState state) {
        PrimaryConnection.Setup before = primary.setup;
        if (before == null
                || !primary.isUpToDate(before)
                || before.epoch() != state.epoch()
                || before.tokenFloor() != state.tokenFloor()) {
            Script script = ServerScripts.lockScript(
                    primary, state, connector.lockScript.apply(state.eviction() != ServerState.Eviction.NONE));
            connector.handshake(primary.connection).load(script, primary.routes);
            primary.setup = new PrimaryConnection.Setup(state.epoch(), state.eviction(), state.tokenFloor(), script);
        }
    }

    private long millis() {
        return NANOSECONDS.toMillis(connector.scheduler.now());
    }
}

package io.github.redislock.internal.transport.primary;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.transport.primary.WitnessKey.Sighting;
import io.github.redislock.internal.transport.redis.Request;
import io.github.redislock.internal.trust.Look;
import io.github.redislock.internal.trust.ServerTrust;
import io.github.redislock.internal.trust.ServerTrust.Plain;
import io.github.redislock.internal.trust.ServerTrust.Step;
import io.github.redislock.internal.trust.ServerTrust.Write;
import io.github.redislock.internal.trust.Witness;
import java.time.Duration;
import java.util.List;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;

/** Looks at the server of one connection, one look at a time, and gives the connection up if it is silent or has changed. */
@Slf4j
@RequiredArgsConstructor
final class Heartbeat {

    /** Whoever decides which connection is in use. */
    interface Supervisor {

        boolean isCurrent(PrimaryConnection candidate);

        Step observe(PrimaryConnection seenOn, Look look);

        void drop(PrimaryConnection broken);
    }

    private final Scheduler scheduler;
    private final Duration timeout;
    private final ServerTrust trust;
    private final Supervisor supervisor;
    private final PrimaryConnection primary;
    private final Runnable onLook;

    @GuardedBy("this")
    private Scheduler.@Nullable Timer next;

    @GuardedBy("this")
    private boolean looking;

    /** Looks now, unless a look is under way. */
    void look() {
        synchronized (this) {
            if (looking || !supervisor.isCurrent(primary)) {
                return;
            }
            looking = true;
            if (next != null) {
                next.cancel();
            }
        }
        Scheduler.Timer silence = scheduler.after(timeout.toNanos(), () -> supervisor.drop(primary));
        primary.witnessKey
                .look(primary.connection, primary.layout, primary.witnessScript, primary.witness.ledger())
                .thenAccept(this::observe)
                .whenComplete((done, failure) -> {
                    silence.cancel();
                    if (failure != null) {
                        log.debug("Gave up the connection to {}", primary.address, failure);
                        supervisor.drop(primary);
                        return;
                    }
                    long due = MILLISECONDS.toNanos(trust.nextLookAt());
                    synchronized (this) {
                        looking = false;
                        next = scheduler.at(due, this::look);
                    }
                    onLook.run();
                });
    }

    private void observe(Sighting seen) {
        if (primary.layout != Layout.PROXY && !seen.info().history().equals(primary.history)) {
            throw new LockUnavailableException("its replication id has changed");
        } else if (primary.layout == Layout.CLUSTER && seen.look().eviction() != primary.eviction) {
            throw new LockUnavailableException("its eviction policy has changed");
        }
        Step step = supervisor.observe(primary, seen.look());
        if (step instanceof Write write) {
            write(seen, write.witness());
        } else if (step == Plain.RECONNECT) {
            supervisor.drop(primary);
        }
    }

    /** WAIT makes the replicas acknowledge at once, so that the next look can tell which of them are keeping up. */
    private void write(Sighting seen, Witness witness) {
        Request replace = primary.witnessKey.replace(primary.witnessScript, seen, witness);
        int acks = trust.acksWanted();
        primary.connection
                .send(acks == 0 ? List.of(replace) : List.of(replace, Request.of("WAIT", acks, 1)))
                .thenAccept(replies -> replies.stream().skip(1).forEach(wait -> primary.noteDenialOfWait(wait, trust)));
    }
}

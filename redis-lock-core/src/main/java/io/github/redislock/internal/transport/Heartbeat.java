package io.github.redislock.internal.transport;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.redislock.LockUnavailableException;
import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.transport.WitnessKey.Sighting;
import io.github.redislock.internal.trust.ServerTrust.Plain;
import io.github.redislock.internal.trust.ServerTrust.Step;
import io.github.redislock.internal.trust.ServerTrust.Write;
import io.github.redislock.internal.trust.Witness;
import java.util.List;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;

/** Looks at the server of one session, one look at a time, and gives the session up if it is silent or has changed. */
@Slf4j
@RequiredArgsConstructor
final class Heartbeat {

    private final Environment environment;
    private final ConnectionSupervisor supervisor;
    private final PrimaryConnection primary;
    private final Runnable onLook;

    private Scheduler.@Nullable Timer next;
    private boolean looking;

    /** Looks now, unless a look is under way. */
    void look() {
        synchronized (this) {
            if (looking || supervisor.primary() != primary) {
                return;
            }
            looking = true;
            if (next != null) {
                next.cancel();
            }
        }
        Scheduler.Timer silence = environment.scheduler.at(
                environment.now() + environment.settings.commandTimeout().toNanos(), () -> supervisor.drop(primary));
        primary.witnessKey.look(primary).thenAccept(this::observe).whenComplete((done, failure) -> {
            silence.cancel();
            if (failure != null) {
                log.debug("Gave up the connection to {}", primary.address, failure);
                supervisor.drop(primary);
                return;
            }
            long due = MILLISECONDS.toNanos(supervisor.trust.nextLookAt());
            synchronized (this) {
                looking = false;
                next = environment.scheduler.at(due, this::look);
            }
            onLook.run();
        });
    }

    private void observe(Sighting seen) {
        if (primary.layout != Layout.PROXY && !seen.info().history().equals(primary.history)) {
            throw new LockUnavailableException("its replication id has changed");
        }
        Step step;
        synchronized (supervisor) {
            step = supervisor.primary() == primary ? supervisor.trust.observe(seen.look()) : Plain.PROCEED;
        }
        if (step instanceof Write write) {
            write(seen, write.witness());
        } else if (step == Plain.RECONNECT) {
            supervisor.drop(primary);
        }
    }

    /** WAIT makes the replicas acknowledge at once, so that the next look can tell which of them are keeping up. */
    private void write(Sighting seen, Witness witness) {
        Request replace = primary.witnessKey.replace(primary, seen, witness);
        int acks = supervisor.trust.acksWanted();
        primary.connection
                .send(acks == 0 ? List.of(replace) : List.of(replace, Request.of("WAIT", acks, 1)))
                .thenAccept(replies ->
                        replies.stream().skip(1).forEach(wait -> primary.noteDenialOfWait(wait, supervisor.trust)));
    }
}

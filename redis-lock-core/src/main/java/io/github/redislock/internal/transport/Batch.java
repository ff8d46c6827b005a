package io.github.redislock.internal.transport;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.redislock.internal.transport.Operation.Promise;
import io.github.redislock.internal.trust.ServerTrust;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import lombok.extern.slf4j.Slf4j;

/** One round trip: operations packed into as few script calls as the server allows, then one WAIT for them all. */
@Slf4j
final class Batch {

    /** What a batch cannot settle by itself. */
    interface Outcomes {

        /** These can go again at once. */
        void resend(List<Operation> operations);

        /** These can go again shortly, perhaps to another primary. Those that have no time left fail with the reason. */
        void retry(List<Operation> operations, String reason);

        /** The server must be examined again before it is sent any more. */
        void distrust(PrimaryConnection primary);

        void won(Confirmations.Won won);

        void released(Supplier<Operation> repetition);

        void authorityNeeded();
    }

    private static final long MIN_WINDOW_NANOS = MILLISECONDS.toNanos(250);

    final PrimaryConnection primary;
    final List<Operation> operations;
    final long sentAt;

    /** After this its scripts do nothing, however late they arrive. Until then, nothing may be sent in their place. */
    final long expiresAt;

    private final Environment environment;
    private final ServerTrust trust;
    private final Collection<List<Operation>> scripts;
    private final int acksWanted;

    private final List<Operation> won = new ArrayList<>();
    private final List<List<?>> wonResults = new ArrayList<>();

    Batch(Environment environment, PrimaryConnection primary, ServerTrust trust, List<Operation> operations) {
        this.environment = environment;
        this.primary = primary;
        this.trust = trust;
        this.operations = operations;
        this.scripts = primary.layout.scriptsFor(operations);
        this.sentAt = environment.now();
        long expiry = sentAt + MIN_WINDOW_NANOS + 2 * primary.roundTripNanos;
        boolean promises = false;
        for (Operation operation : operations) {
            expiry = Math.min(expiry, operation.deadline);
            promises |= operation.promise != Promise.NONE;
        }
        this.expiresAt = expiry;
        this.acksWanted = promises ? Math.max(environment.minimumAcks(), trust.acksWanted()) : 0;
    }

    CompletableFuture<List<Reply>> send() {
        long now = NANOSECONDS.toMillis(sentAt);
        long expiry = trust.serverTimeAt(NANOSECONDS.toMillis(expiresAt));
        ServerTrust.Gap gap = trust.gap(now);
        List<Request> requests = new ArrayList<>(scripts.size() + 1);
        for (List<Operation> script : scripts) {
            requests.add(primary.call(script, sentAt, expiry, gap));
        }
        if (acksWanted > 0) {
            requests.add(Request.of("WAIT", acksWanted, trust.waitLimit(now, environment.replicaWaitMillis())));
        }
        return primary.connection.send(requests);
    }

    /** Returns how many replicas have everything that was written before and in this batch. */
    int settle(List<Reply> replies, Outcomes outcomes) {
        long answeredAt = environment.now();
        primary.roundTripNanos = answeredAt - sentAt;
        try {
            Iterator<Reply> next = replies.iterator();
            for (List<Operation> script : scripts) {
                settle(script, next.next(), answeredAt, outcomes);
            }
            if (won.isEmpty()) {
                return 0;
            }
            Reply wait = acksWanted > 0 ? next.next() : Reply.of(0L);
            primary.noteDenialOfWait(wait, trust);
            int acks = wait.error() == null ? (int) wait.number(0) : 0;
            outcomes.won(new Confirmations.Won(primary, won, wonResults, answeredAt, acks, shortfall(wait, acks)));
            return acks;
        } catch (RuntimeException unreadable) {
            log.debug("Could not read a reply", unreadable);
            operations.forEach(operation -> operation.inDoubt = true);
            Operation.failAll(operations, "its reply could not be read: " + Environment.reason(unreadable));
            return 0;
        }
    }

    /** Tells whether its first script ran. If that did not, it is unlikely that any did. */
    boolean ran(List<Reply> replies) {
        return replies.get(0).values().size() > 1;
    }

    /** Tells whether it has been out for longer than its own WAIT and the one before it could explain. */
    boolean metSilence(long now) {
        return now - sentAt > environment.settings.commandTimeout().toNanos() / 5 * 4;
    }

    private void settle(List<Operation> script, Reply reply, long answeredAt, Outcomes outcomes) {
        if (reply.error() != null) {
            refused(script, reply.error(), outcomes);
            return;
        }
        boolean ran = reply.values().size() > 1;
        // The servers behind a proxy each have a clock, and only the one with the witness is followed.
        boolean steady = primary.layout == Layout.PROXY
                || trust.readClock(NANOSECONDS.toMillis(sentAt), NANOSECONDS.toMillis(answeredAt), reply.number(0));
        if (!steady) {
            script.forEach(operation -> operation.inDoubt |= ran);
            outcomes.distrust(primary);
        }
        if (!steady || !ran) {
            outcomes.resend(script);
            return;
        }
        for (int i = 0; i < script.size(); i++) {
            complete(script.get(i), reply.values().get(i + 1), outcomes);
        }
    }

    private String shortfall(Reply wait, int acks) {
        if (wait.error() != null) {
            return "replicas could not confirm it: " + wait.error();
        }
        return acksWanted == 0
                ? "no replica confirmed it"
                : "only " + acks + " of " + acksWanted + " replicas confirmed it in time";
    }

    private void refused(List<Operation> script, String error, Outcomes outcomes) {
        boolean crossesSlots = Reply.crossesSlots(error);
        if (error.startsWith("NOSCRIPT") || error.contains("FORGOT") || error.contains("READONLY")) {
            primary.suspect(script.get(0).keys);
            outcomes.distrust(primary);
            outcomes.resend(script);
        } else if (error.startsWith("MOVED")
                || error.startsWith("ASK")
                || error.startsWith("TRYAGAIN")
                || error.contains("non local key")) {
            // Following ASK cannot help: some of a lock's keys are always absent, so the target would say TRYAGAIN.
            outcomes.retry(script, "Redis kept redirecting it: its hash slot is moving, or this is a Cluster node");
        } else if (crossesSlots && primary.layout == Layout.SINGLE) {
            outcomes.distrust(primary);
            outcomes.retry(script, "Redis refused: " + error);
        } else if (script.size() > 1 && (crossesSlots || (error.startsWith("NOPERM") && error.contains("key")))) {
            // A whole script is refused for one key. Sent alone, only the operations at fault fail.
            script.forEach(operation -> operation.alone = true);
            outcomes.resend(script);
        } else if (crossesSlots) {
            script.get(0).result.completeExceptionally(new ScriptError("SLOTS"));
        } else {
            Operation.failAll(script, Reply.refusal(error));
        }
    }

    private void complete(Operation operation, Object value, Outcomes outcomes) {
        String error = Reply.textUnlessNumber(value);
        if (error == null) {
            List<?> results = value instanceof List<?> list ? list : List.of(value);
            if (operation.promise != Promise.NONE && Reply.asNumber(results.get(0)) > 0) {
                won.add(operation);
                wonResults.add(results);
                return;
            } else if (operation.repetition != null) {
                outcomes.released(operation.repetition);
            }
            operation.result.complete(results);
        } else if (error.startsWith("NOTALOCK") || error.startsWith("PERMITS")) {
            operation.result.completeExceptionally(new ScriptError(error));
        } else if (error.contains("READONLY")) {
            outcomes.distrust(primary);
            outcomes.retry(List.of(operation), "Redis refused: " + error);
        } else {
            operation.inDoubt = true; // The error may have come after a first write.
            operation.fail("Redis refused: " + error);
        }
    }
}

package io.github.redislock.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.redislock.redis.Operation.Promise;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One round trip: operations packed into as few script calls as the server allows, then one WAIT for them all. */
final class Batch {

    /** What a batch cannot settle by itself. */
    interface Outcomes {
        /** These did not run, and can go again at once. */
        void resend(List<Operation> operations);

        /** These did not run, because their slot has moved or is moving. */
        void reroute(List<Operation> operations);

        /** The server can no longer serve as this shard's primary. */
        void demoted(Session session);
    }

    final Session session;
    final List<Operation> operations;
    private final long sentAt;

    private final Environment environment;
    private final ServerHistory history;
    private final Collection<List<Operation>> scripts;
    private final int acks;

    Batch(Environment environment, Session session, ServerHistory history, List<Operation> operations) {
        this.environment = environment;
        this.session = session;
        this.history = history;
        this.operations = operations;
        this.scripts = session.oneSlotPerScript ? bySlot(operations) : List.of(operations);
        this.sentAt = environment.now();
        int needed = history.acksNeeded(sentAt);
        this.acks = needed > 0 && operations.stream().anyMatch(op -> op.promise != Promise.NONE) ? needed : 0;
    }

    CompletableFuture<List<Reply>> send() {
        List<Request> requests = new ArrayList<>(scripts.size() + 1);
        for (List<Operation> script : scripts) {
            requests.add(request(script));
        }
        if (acks > 0) {
            // A third of the timeout, so that the batch behind this one can wait as long and still answer in time.
            requests.add(Request.of(
                    "WAIT", acks, environment.settings.commandTimeout().toMillis() / 3));
        }
        return session.wire.send(requests);
    }

    void settle(List<Reply> replies, Outcomes outcomes) {
        String unconfirmed = acks > 0 ? unconfirmed(replies.get(scripts.size())) : null;
        Iterator<Reply> next = replies.iterator();
        for (List<Operation> script : scripts) {
            Reply reply = next.next();
            if (reply.error() != null) {
                refused(script, reply.error(), outcomes);
                continue;
            }
            session.setClock(reply.number(0), environment.now());
            if (reply.values().size() == 1) {
                outcomes.resend(script); // It looked late by the server's clock, which we have now read again.
                continue;
            }
            for (int i = 0; i < script.size(); i++) {
                complete(script.get(i), reply.values().get(i + 1), unconfirmed, outcomes);
            }
        }
    }

    /** Tells whether it has been out for longer than its own WAIT and the one before it could explain. */
    boolean metSilence(long now) {
        return now - sentAt > environment.settings.commandTimeout().toNanos() / 5 * 4;
    }

    private Request request(List<Operation> script) {
        List<byte[]> arguments = new ArrayList<>(3 + script.size() * 12);
        boolean loaded = session.scriptLoaded;
        session.scriptLoaded = true;
        arguments.add(loaded ? environment.scriptDigest : environment.script);
        int keys = 0;
        long deadline = Long.MAX_VALUE;
        for (Operation operation : script) {
            keys += operation.keys.names().size();
            deadline = Math.min(deadline, operation.deadline);
        }
        arguments.add(Request.bytes(keys));
        script.forEach(operation -> arguments.addAll(operation.keys.names()));
        arguments.add(Request.bytes(session.serverMillisAt(deadline)));
        script.forEach(operation -> arguments.addAll(operation.arguments));
        return new Request(loaded ? "EVALSHA" : "EVAL", arguments);
    }

    private @Nullable String unconfirmed(Reply wait) {
        if (wait.denied() && !String.valueOf(wait.error()).contains("replica") && history.doWithoutAcks()) {
            environment.warnOnce("Redis denies WAIT, so replicas do not confirm locks. Grant +wait to get that");
            return null;
        } else if (wait.error() != null) {
            return "replicas could not confirm it: " + wait.error();
        }
        return wait.number(0) >= acks
                ? null
                : "only " + wait.number(0) + " of " + acks + " replicas confirmed it in time";
    }

    private void refused(List<Operation> script, String error, Outcomes outcomes) {
        if (error.startsWith("NOSCRIPT")) {
            session.scriptLoaded = false;
            outcomes.resend(script);
        } else if (error.contains("CROSSSLOT") && bySlot(script).size() > 1) {
            session.oneSlotPerScript = true;
            outcomes.resend(script);
        } else if (error.startsWith("MOVED") || error.startsWith("ASK") || error.startsWith("TRYAGAIN")) {
            // Following ASK cannot help: some of a lock's keys are always absent, so the target would say TRYAGAIN.
            outcomes.reroute(script);
        } else if (error.startsWith("NOPERM") && error.contains("key") && script.size() > 1) {
            // The ACL refuses a whole script for one key. Sent alone, only the operations at fault fail.
            script.forEach(operation -> operation.alone = true);
            outcomes.resend(script);
        } else {
            boolean scripting = error.toLowerCase(Locale.ROOT).contains("eval");
            String hint = scripting ? ". Locks need the permissions +eval and +evalsha" : "";
            script.forEach(operation -> operation.fail("Redis refused: " + error + hint));
        }
    }

    private void complete(Operation operation, Object value, @Nullable String unconfirmed, Outcomes outcomes) {
        if (value instanceof byte[] text) {
            String error = new String(text, UTF_8);
            if (error.startsWith("NOTALOCK") || error.startsWith("PERMITS")) {
                operation.result.completeExceptionally(new ScriptError(error));
            } else if (error.contains("READONLY")) {
                outcomes.demoted(session);
                outcomes.reroute(List.of(operation));
            } else {
                operation.inDoubt = true; // The error may have come after a first write.
                operation.fail("Redis refused: " + error);
            }
            return;
        }
        List<?> values = value instanceof List<?> list ? list : List.of(value);
        if (unconfirmed != null && operation.promise != Promise.NONE && (Long) values.get(0) > 0) {
            operation.inDoubt = true;
            operation.fail(unconfirmed);
        } else {
            operation.result.complete(values);
        }
    }

    private static Collection<List<Operation>> bySlot(List<Operation> operations) {
        return operations.stream()
                .collect(Collectors.groupingBy(
                        operation -> operation.keys.slot(), LinkedHashMap::new, Collectors.toList()))
                .values();
    }
}

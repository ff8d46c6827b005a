package io.github.redislock.internal.transport.primary;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.redislock.LockUnavailableException;
import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.transport.redis.Connection;
import io.github.redislock.internal.transport.redis.KeyNames;
import io.github.redislock.internal.transport.redis.Reply;
import io.github.redislock.internal.transport.redis.Request;
import io.github.redislock.internal.transport.redis.Script;
import io.github.redislock.internal.trust.Look;
import io.github.redislock.internal.trust.Look.Eviction;
import io.github.redislock.internal.trust.Witness;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** Reads and writes the {@link Witness} of one primary, together with the rest of what a look at that server takes in. */
final class WitnessKey {

    /**
     * A look, and the text of the witness that it saw.
     *
     * @param info the server's INFO; empty if that is denied
     */
    record Sighting(Look look, String text, ServerInfo info) {}

    private static final Request TIME = Request.of("TIME");
    private static final List<Request> INFO = List.of(Request.of("INFO", "replication"), Request.of("INFO", "memory"));

    final byte[] name;
    final byte[] ledger;

    private final Scheduler scheduler;
    private final Warnings warnings;
    private volatile boolean infoDenied;

    WitnessKey(KeyNames names, int slot, Scheduler scheduler, Warnings warnings) {
        this.scheduler = scheduler;
        this.warnings = warnings;
        this.name = names.witness(slot);
        this.ledger = names.ledger(slot);
    }

    /** Asks with survey.lua, whose reply comes first. */
    List<Request> surveyRequests() {
        return withInfo(ServerScripts.SURVEY.eval(List.of(name, ledger)));
    }

    Sighting readSurvey(List<Reply> replies, long askedAt) {
        Reply survey = replies.get(0).orThrow();
        return sighting(askedAt, survey.number(0), survey.text(1), replies.subList(1, replies.size()));
    }

    CompletableFuture<Sighting> look(Connection connection, Layout layout, Script witnessScript, boolean hasLedger) {
        long askedAt = scheduler.now();
        if (layout == Layout.PROXY || infoDenied) {
            // Here TIME could come from any server, and only the script cache would show a restart from a snapshot.
            List<Request> requests = new ArrayList<>(surveyRequests());
            requests.add(witnessScript.evalsha(List.of(name), Script.DO_NOTHING));
            return connection.send(requests).thenApply(replies -> {
                replies.get(replies.size() - 1).orThrow();
                return readSurvey(replies.subList(0, replies.size() - 1), askedAt);
            });
        }
        Request get = Request.of("GET", name);
        // Reading the ledger keeps it in use, so that an allkeys-* policy spares it.
        List<Request> requests = hasLedger ? withInfo(TIME, get, Request.of("ZCARD", ledger)) : withInfo(TIME, get);
        int firstInfo = hasLedger ? 3 : 2;
        return connection.send(requests).thenApply(replies -> {
            Reply time = replies.get(0).orThrow();
            boolean whole = firstInfo == 2 || replies.get(2).orThrow().number(0) > 0;
            String text = whole ? replies.get(1).orThrow().text(0) : "";
            return sighting(
                    askedAt,
                    time.number(0) * 1000 + time.number(1) / 1000,
                    text,
                    replies.subList(firstInfo, replies.size()));
        });
    }

    Request replace(Script witnessScript, Sighting seen, Witness next) {
        return witnessScript.evalsha(
                List.of(name, ledger),
                Stream.of(deadline(seen), seen.text(), next.text())
                        .map(Request::bytes)
                        .toList());
    }

    /** Writes the witness of a server that has not been accepted yet, and stamps the ledger if there is to be one. */
    Request establish(Sighting seen, boolean hadLedger, Witness next) {
        Script script = new Script(ServerScripts.WITNESS);
        List<byte[]> keys = List.of(name, ledger);
        return next.ledger()
                ? script.eval(keys, deadline(seen), seen.text(), next.text(), next.epoch(), hadLedger ? 1 : 0)
                : script.eval(keys, deadline(seen), seen.text(), next.text());
    }

    /** An absent witness can come and go, so comparing it does not show that a late write is still wanted. */
    private static long deadline(Sighting seen) {
        Look look = seen.look();
        return look.serverTime() + 500 + 8 * (look.answeredAt() - look.askedAt());
    }

    private List<Request> withInfo(Request... requests) {
        return infoDenied
                ? List.of(requests)
                : Stream.concat(Stream.of(requests), INFO.stream()).toList();
    }

    private Sighting sighting(long askedAt, long serverTime, String text, List<Reply> sections) {
        if (sections.stream().anyMatch(Reply::denied)) {
            infoDenied = true;
            warnings.once("Redis denies INFO, so locks cannot see its replicas or its eviction policy. They keep "
                    + "a second copy of each lock, and pause after every failover. Grant +info to avoid that");
        }
        ServerInfo info = ServerInfo.of(infoDenied ? List.of() : sections);
        if (info.isReplica()) {
            throw new LockUnavailableException("it is a replica, not a primary");
        }
        Eviction eviction = info.eviction();
        Look look = new Look(
                NANOSECONDS.toMillis(askedAt),
                NANOSECONDS.toMillis(scheduler.now()),
                serverTime,
                Witness.parse(text),
                eviction,
                info.number("master_repl_offset"),
                info.replicas());
        return new Sighting(look, text, info);
    }
}

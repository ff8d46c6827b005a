package io.github.redislock.internal.transport.primary;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.redislock.LockUnavailableException;
import io.github.redislock.internal.concurrent.Identifiers;
import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.transport.primary.WitnessKey.Sighting;
import io.github.redislock.internal.transport.redis.Address;
import io.github.redislock.internal.transport.redis.Connection;
import io.github.redislock.internal.transport.redis.Driver;
import io.github.redislock.internal.transport.redis.Reply;
import io.github.redislock.internal.transport.redis.Request;
import io.github.redislock.internal.transport.redis.Script;
import io.github.redislock.internal.trust.Look;
import io.github.redislock.internal.trust.ServerTrust.Plain;
import io.github.redislock.internal.trust.ServerTrust.Step;
import io.github.redislock.internal.trust.ServerTrust.Write;
import io.github.redislock.internal.trust.Survey;
import io.github.redislock.internal.trust.Witness;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;

/**
 * Surveys the server behind a new connection, and does what the {@link ServerTrust} says until it accepts that server.
 * Every method blocks, and throws if the server cannot be used.
 */
@RequiredArgsConstructor
final class Handshake {

    /** Whoever keeps the trust in this shard's primary. */
    interface Examiner {

        Step examine(Address address, Survey survey);

        int listedReplicas();

        boolean isVouchedForSince(long instant);

        void awaitAuthority(long since);

        /** Returns the locks that met NOSCRIPT behind a proxy, whose servers must be checked too. */
        Set<String> suspectKeys();
    }

    /** Enough that a proxy over two or more servers cannot send them all to one by chance. */
    private static final int PROBES = 32;

    /** Each round that is lost is a round that another process has won, so a few are plenty. */
    private static final int MAX_ROUNDS = 8;

    private final Scheduler scheduler;
    private final Policy policy;
    private final Driver driver;
    private final Function<Boolean, String> lockScript;
    private final Warnings warnings;
    private final Address address;
    private final Connection connection;
    private final int homeSlot;
    private final WitnessKey witnessKey;

    PrimaryConnection run(Examiner supervisor) {
        Layout layout =
                driver.reachesClusterNodes() ? Layout.CLUSTER : keepsKeysTogether() ? Layout.SINGLE : Layout.PROXY;
        List<byte[]> routes = layout == Layout.PROXY ? routesToEveryServer(supervisor) : List.of(witnessKey.name);
        boolean loopback = driver.isLocal(address, connection);
        long startedAt = scheduler.now();
        boolean prodded = false;
        for (int round = 0; round < MAX_ROUNDS; round++) {
            long askedAt = scheduler.now();
            List<Reply> replies = exchange(witnessKey.surveyRequests());
            Sighting seen = witnessKey.readSurvey(replies, askedAt);
            if (!prodded
                    && seen.look().replicas().stream().anyMatch(replica -> replica.offset() == 0)
                    && canWait(seen)) {
                prodded = true;
                prodReplicas(seen.look().replicas().size());
                continue;
            }
            Survey survey = survey(seen, replies.get(0), layout, routes, loopback, supervisor, startedAt);
            Step step = supervisor.examine(address, survey);
            if (step instanceof Write write) {
                load(ServerScripts.marker(write.witness().epoch()), routes);
                exchange(witnessKey.establish(seen, survey.hasLedger(), write.witness()))
                        .orThrow();
            } else if (step == Plain.AWAIT_AUTHORITY) {
                supervisor.awaitAuthority(startedAt);
            } else {
                return open(supervisor, layout, routes, seen, serverOf(replies.get(0)), survey.marked());
            }
        }
        throw new LockUnavailableException("it does not keep the key in which locks record its state");
    }

    /** Tells whether this connection has reached the same primary as the given one. Throws if it reached a replica. */
    boolean reaches(PrimaryConnection primary) {
        List<Request> requests = new ArrayList<>(witnessKey.surveyRequests());
        requests.add(primary.script.evalsha(List.of(witnessKey.name), Script.DO_NOTHING));
        List<Reply> replies = exchange(requests);
        witnessKey.readSurvey(replies.subList(0, replies.size() - 1), scheduler.now());
        return isLoaded(replies.get(replies.size() - 1));
    }

    private PrimaryConnection open(
            Examiner supervisor, Layout layout, List<byte[]> routes, Sighting seen, String server, boolean marked) {
        Look look = seen.look();
        Witness witness = requireNonNull(look.witness());
        PrimaryConnection primary = PrimaryConnection.builder()
                .address(address)
                .connection(connection)
                .layout(layout)
                .warnings(warnings)
                .witnessKey(witnessKey)
                .script(ServerScripts.forServer(witness, lockScript.apply(witness.ledger())))
                .witnessScript(ServerScripts.forServer(witness, ServerScripts.WITNESS))
                .witness(witness)
                .eviction(look.eviction())
                .history(seen.info().history())
                .suspectKeys(supervisor.suspectKeys())
                .roundTripNanos(MILLISECONDS.toNanos(look.answeredAt() - look.askedAt()))
                .build();
        load(primary.script, routes);
        load(primary.witnessScript, List.of(witnessKey.name));
        if (!marked) {
            load(ServerScripts.marker(witness.epoch()), routes);
        }
        // Had the server been replaced since it was examined, its successor would now have the scripts too.
        if (!serverOf(exchange(witnessKey.surveyRequests().get(0)).orThrow()).equals(server)) {
            throw new LockUnavailableException("it was replaced while it was being examined");
        }
        return primary;
    }

    private Survey survey(
            Sighting seen,
            Reply reply,
            Layout layout,
            List<byte[]> routes,
            boolean loopback,
            Examiner supervisor,
            long startedAt) {
        Look look = seen.look();
        // What one of several servers says of itself tells nothing of the others.
        boolean whole = layout != Layout.PROXY;
        long uptime =
                SECONDS.toMillis(reply.number(4) - 1) + look.serverTime() % 1000; // Redis subtracts whole seconds.
        boolean evicts = look.eviction() == Look.Eviction.ANY_KEY || look.eviction() == Look.Eviction.EXPIRING_KEYS;
        return Survey.builder()
                .look(look)
                .server(whole ? serverOf(reply) : "")
                .age(whole ? Math.max(0, uptime) : 0)
                .history(seen.info().history())
                .formerHistory(seen.info().formerHistory())
                .marked(look.witness() != null
                        && lacking(ServerScripts.marker(look.witness().epoch()), routes)
                                .isEmpty())
                .hasLedger(reply.number(2) > 0)
                .clusterSlot(layout == Layout.CLUSTER ? homeSlot : null)
                .evictions(evicts ? reply.number(5) : 0)
                .wallTime(System.currentTimeMillis())
                .canWait(canWait(seen))
                .loopback(loopback)
                .listedReplicas(supervisor.listedReplicas())
                .vouched(supervisor.isVouchedForSince(startedAt))
                .build();
    }

    private static String serverOf(Reply survey) {
        return survey.text(3);
    }

    private boolean canWait(Sighting seen) {
        if (!policy.waitsForReplicas() || seen.info().get("role").isEmpty()) {
            return false;
        }
        return seen.look().replicas().isEmpty() || !warnings.deniesWait(exchange(Request.of("WAIT", 0, 1)));
    }

    /** A replica that has had nothing to acknowledge looks like one that cannot, so this gives them all a write. */
    private void prodReplicas(int replicas) {
        byte[] scratch = policy.names().scratch(homeSlot, Identifiers.random());
        exchange(List.of(
                ServerScripts.PROBE.eval(List.of(scratch, scratch), "set"),
                ServerScripts.PROBE.eval(List.of(scratch, scratch), "delete"),
                Request.of("WAIT", replicas, 100)));
    }

    /** Writes a key, and sees whether scripts for keys all over the hash space can read it. */
    private boolean keepsKeysTogether() {
        byte[] scratch = policy.names().scratch(0, Identifiers.random());
        List<Request> requests = new ArrayList<>();
        requests.add(ServerScripts.PROBE.eval(List.of(scratch, scratch), "set"));
        spreadKeys().forEach(key -> requests.add(ServerScripts.PROBE.eval(List.of(key, scratch))));
        requests.add(ServerScripts.PROBE.eval(List.of(scratch, scratch), "delete"));
        List<Reply> replies = exchange(requests);
        replies.get(0).orThrow();
        if (replies.get(PROBES + 1).orThrow().number(0) == 0) {
            throw new LockUnavailableException("it evicted a key that had just been written");
        }
        return replies.subList(1, PROBES + 1).stream()
                .allMatch(reply -> (reply.error() == null || !Reply.crossesSlots(reply.error()))
                        && reply.orThrow().number(0) == 1);
    }

    private List<byte[]> routesToEveryServer(Examiner supervisor) {
        return Stream.concat(spreadKeys(), supervisor.suspectKeys().stream().map(policy.names()::lockKey))
                .toList();
    }

    /** The first is the witness. */
    private Stream<byte[]> spreadKeys() {
        return IntStream.range(0, PROBES)
                .mapToObj(probe -> policy.names().witness(probe * (ClusterSlotHashUtil.SLOT_COUNT / PROBES)));
    }

    /** Loads a script on the server of each key, sending its text only once to each server. */
    private void load(Script script, List<byte[]> routes) {
        for (List<byte[]> left = lacking(script, routes); !left.isEmpty(); ) {
            exchange(script.eval(List.of(left.get(0)), 0)).orThrow();
            left = lacking(script, left.subList(1, left.size()));
        }
    }

    private List<byte[]> lacking(Script script, List<byte[]> routes) {
        if (routes.isEmpty()) {
            return routes;
        }
        Iterator<Reply> replies = exchange(routes.stream()
                        .map(key -> script.evalsha(List.of(key), Script.DO_NOTHING))
                        .toList())
                .iterator();
        return routes.stream().filter(key -> !isLoaded(replies.next())).toList();
    }

    private static boolean isLoaded(Reply reply) {
        if (reply.error() != null && reply.error().startsWith("NOSCRIPT")) {
            return false;
        }
        reply.orThrow();
        return true;
    }

    private Reply exchange(Request request) {
        return exchange(List.of(request)).get(0);
    }

    private List<Reply> exchange(List<Request> requests) {
        return connection.exchange(policy.commandTimeout(), requests.toArray(Request[]::new));
    }
}

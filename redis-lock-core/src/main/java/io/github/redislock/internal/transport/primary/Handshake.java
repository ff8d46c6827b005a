package io.github.redislock.internal.transport.primary;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.redislock.LockUnavailableException;
import io.github.redislock.internal.concurrent.Identifiers;
import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.recovery.Server;
import io.github.redislock.internal.recovery.Timing;
import io.github.redislock.internal.transport.redis.Address;
import io.github.redislock.internal.transport.redis.Connection;
import io.github.redislock.internal.transport.redis.KeyNames;
import io.github.redislock.internal.transport.redis.Reply;
import io.github.redislock.internal.transport.redis.Request;
import io.github.redislock.internal.transport.redis.Script;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;

/** Finds out what is behind a connection, and loads scripts there. Every method blocks, and throws if it cannot be used. */
@RequiredArgsConstructor
final class Handshake {

    /** Enough that a proxy over two or more servers cannot send them all to one by chance. */
    private static final int PROBES = 32;

    /** Twice the longest time between two heartbeats of one process. */
    private static final long HEARTBEAT_GAP_MILLIS = 1000;

    private final Scheduler scheduler;
    private final Policy policy;
    private final Connection connection;

    /**
     * Examines a new connection.
     *
     * @param suspectKeys the locks that met another server behind a proxy, which must be known too
     */
    PrimaryConnection open(Address address, Target target, Set<String> suspectKeys) {
        KeyNames names = policy.names();
        int home = target.homeSlot();
        boolean cluster = !target.node().isEmpty();
        long askedAt = scheduler.now();
        Identity identity = identify(home, cluster);
        long answeredAt = scheduler.now();
        long wallTime = System.currentTimeMillis();
        if (!identity.node().equals(target.node())) {
            throw new LockUnavailableException("it is not the node that the Cluster names for these slots");
        }
        Layout layout = cluster ? Layout.CLUSTER : keepsKeysTogether() ? Layout.SINGLE : Layout.PROXY;
        List<byte[]> routes = layout == Layout.PROXY
                ? Stream.concat(spreadKeys(), suspectKeys.stream().map(names::lockKey))
                        .toList()
                : List.of(names.recoveryRecord(home));
        List<Identity> servers = layout != Layout.PROXY
                ? List.of(identity)
                : exchange(routes.stream()
                                .map(key -> ServerScripts.IDENTIFY.eval(List.of(key), 0))
                                .toList())
                        .stream()
                        .map(Identity::of)
                        .toList();
        Server server = Server.builder()
                .id(ServerScripts.ids(servers).isEmpty() ? "" : identity.id())
                .homeSlot(home)
                .vouched(identity.isAnonymous() && layout != Layout.PROXY && isInUse(identity, home))
                // What one of several servers says of itself tells nothing of the others.
                .age(layout == Layout.SINGLE && !identity.isAnonymous() ? identity.ageMillis() : 0)
                .askedAt(NANOSECONDS.toMillis(askedAt))
                .answeredAt(NANOSECONDS.toMillis(answeredAt))
                .time(identity.time())
                .wallTime(wallTime)
                .build();
        return PrimaryConnection.builder()
                .address(address)
                .connection(connection)
                .layout(layout)
                .identity(identity)
                .recordKey(names.recoveryRecord(home))
                .membersKey(names.members(home))
                .ledgerKey(names.ledger(home))
                .roundTripNanos(answeredAt - askedAt)
                .server(server)
                .servers(servers)
                .routes(routes)
                .suspectKeys(suspectKeys)
                .build();
    }

    /** Tells whether this connection has reached the same primary as another. Throws if it has reached a replica. */
    boolean reaches(PrimaryConnection primary) {
        if (!identify(0, false).id().equals(primary.identity.id())) {
            return false;
        } else if (!primary.identity.isAnonymous()) {
            return true;
        }
        // Only the same server can see at once what is written through the other connection.
        byte[] scratch = policy.names().scratch(0, Identifiers.random());
        Request delete = ServerScripts.PROBE.eval(List.of(scratch, scratch), "delete");
        exchange(ServerScripts.PROBE.eval(List.of(scratch, scratch), "set")).orThrow();
        try {
            return primary.connection
                            .exchange(policy.commandTimeout(), delete)
                            .get(0)
                            .orThrow()
                            .number(0)
                    == 1;
        } finally {
            exchange(delete);
        }
    }

    /** Loads a script on the server of each key, sending its text only once to each server. */
    void load(Script script, List<byte[]> routes) {
        for (List<byte[]> left = lacking(script, routes); !left.isEmpty(); ) {
            exchange(script.eval(List.of(left.get(0)), 0)).orThrow();
            left = lacking(script, left.subList(1, left.size()));
        }
    }

    /**
     * Tells whether another process sends this server a heartbeat. Each does so only on a connection that it has had all
     * along, or together with its own doubt. Without this, one process that keeps restarting could keep everybody waiting.
     */
    private boolean isInUse(Identity first, int slot) {
        long until = scheduler.now()
                + MILLISECONDS.toNanos(HEARTBEAT_GAP_MILLIS - Math.max(0, first.time() - first.heartbeatAt()));
        while (first.heartbeatAt() != 0 && scheduler.now() < until) {
            LockSupport.parkNanos(MILLISECONDS.toNanos(Timing.HURRY / 4));
            Identity next = identify(slot, false);
            if (next.heartbeatAt() != first.heartbeatAt()) {
                return next.heartbeatAt() != 0;
            }
        }
        return false;
    }

    private Identity identify(int slot, boolean cluster) {
        List<byte[]> keys =
                List.of(policy.names().recoveryRecord(slot), policy.names().members(slot));
        return Identity.of(exchange(ServerScripts.IDENTIFY.eval(keys, cluster ? 1 : 0)));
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

    /** The first is the recovery record. */
    private Stream<byte[]> spreadKeys() {
        return IntStream.range(0, PROBES)
                .mapToObj(probe -> policy.names().recoveryRecord(probe * (ClusterSlotHashUtil.SLOT_COUNT / PROBES)));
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

package io.github.redislock.internal.transport.primary;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.redislock.LockUnavailableException;
import io.github.redislock.internal.concurrent.Identifiers;
import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.recovery.ServerSnapshot;
import io.github.redislock.internal.recovery.Timing;
import io.github.redislock.internal.transport.redis.Address;
import io.github.redislock.internal.transport.redis.Connection;
import io.github.redislock.internal.transport.redis.KeyNames;
import io.github.redislock.internal.transport.redis.Reply;
import io.github.redislock.internal.transport.redis.Request;
import io.github.redislock.internal.transport.redis.Script;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/** Finds out what is behind a connection, and loads scripts there. Every method blocks, and throws if it cannot be used. */
final class Handshake {

    /** Twice the longest time between two heartbeats of one process. */
    private static final long HEARTBEAT_GAP_MILLIS = 1000;

    private final Scheduler scheduler;
    private final Policy policy;
    private final KeyNames names;
    private final Questions server;

    Handshake(Scheduler scheduler, Policy policy, Connection connection) {
        this.scheduler = scheduler;
        this.policy = policy;
        this.names = policy.names();
        // A factory's client may be waiting to try again, and starting over would not hurry it.
        this.server = new Questions(
                connection, scheduler, policy.commandTimeout().multipliedBy(connection.isOwnSocket() ? 1 : 2));
    }

    /**
     * Examines a new connection.
     *
     * @param suspectKeys the locks that met another server, which a proxy may have picked for them
     */
    PrimaryConnection open(Address address, Target target, Set<String> suspectKeys) {
        int home = target.homeSlot();
        long askedAt = scheduler.now();
        Reply identified = server.ask(ServerScripts.IDENTIFY.eval(homeKeys(home), target.isClusterNode() ? 1 : 0));
        long answeredAt = scheduler.now();
        long wallTime = System.currentTimeMillis();
        Suitability.check(identified, server);
        Identity identity = Identity.of(identified);
        boolean isTheNode = identity.node().equals(target.node());
        if (!isTheNode && !isAFrontFor(target)) {
            throw new LockUnavailableException("it is not the node that the Cluster names for these slots");
        }
        List<byte[]> routes = routes(target, suspectKeys);
        Layout layout = isTheNode ? new LayoutProbe(server, names).find(target, routes) : Layout.PROXY;
        if (layout != Layout.PROXY) {
            suspectKeys.clear();
        }
        Backends backends = layout == Layout.PROXY
                ? Backends.find(server, scheduler, routes)
                : Backends.only(names.recoveryRecord(home), identity);
        // Nothing else shows such a server's restart, so a lost script starts a recovery. Another cache must not pass
        // for that.
        boolean severalCaches = !backends.areIdentified()
                && server.lacksInSomeCache(ServerScripts.IDENTIFY, names.recoveryRecord(home));
        boolean loaded = severalCaches && server.loadInEveryCache(ServerScripts.HEARTBEAT, names.recoveryRecord(home));
        ServerSnapshot reached = ServerSnapshot.builder()
                .id(backends.areIdentified() ? identity.id() : "")
                .homeSlot(home)
                .inUse(identity.isAnonymous() && layout != Layout.PROXY && !loaded && isInUse(identity, home))
                // What one of several servers says of itself tells nothing of the others.
                .age(layout == Layout.SINGLE && !identity.isAnonymous() ? identity.ageMillis() : 0)
                .askedAt(NANOSECONDS.toMillis(askedAt))
                .answeredAt(NANOSECONDS.toMillis(answeredAt))
                .time(identity.time())
                .wallTime(wallTime)
                .build();
        return PrimaryConnection.builder()
                .address(address)
                .connection(server.connection)
                .layout(layout)
                .identity(identity)
                .node(isTheNode ? target.node() : "")
                .recordKey(names.recoveryRecord(home))
                .membersKey(names.members(home))
                .ledgerKey(names.ledger(home))
                .ledgerIndexKey(names.ledgerIndex(home))
                .roundTripNanos(answeredAt - askedAt)
                .shortestRoundTripNanos(answeredAt - askedAt)
                .server(reached)
                .backends(backends)
                .suspectKeys(suspectKeys)
                .build();
    }

    /** Tells whether this connection has reached the same primary as another. Throws if it has reached a replica. */
    boolean reaches(PrimaryConnection primary) {
        if (!identify(0).id().equals(primary.identity.id())) {
            return false;
        } else if (!primary.identity.isAnonymous()) {
            return true;
        }
        // Only the same server can see at once what is written through the other connection.
        byte[] scratch = names.scratch(0, Identifiers.random());
        List<byte[]> keys = List.of(scratch, scratch);
        server.run(ServerScripts.PROBE, keys, "set").orThrow();
        try {
            Questions other = new Questions(primary.connection, scheduler, policy.commandTimeout());
            return other.run(ServerScripts.PROBE, keys, "look").orThrow().number(0) == 1;
        } finally {
            server.run(ServerScripts.PROBE, keys, "delete");
        }
    }

    /** Loads a script on the server of each key, sending its text only once to each server. One that is down is passed over. */
    void load(Script script, Backends backends) {
        List<byte[]> routes = backends.routes();
        server.ask(script.eval(routes.subList(0, 1), 0)).orThrow();
        if (!backends.areIdentified()) {
            server.loadInEveryCache(script, routes.get(0));
        }
        for (List<byte[]> left = lacking(script, routes); !left.isEmpty(); left = lacking(script, left)) {
            server.ask(script.eval(left.subList(0, 1), 0));
        }
    }

    /** Returns those after the first whose server lacks the script. */
    private List<byte[]> lacking(Script script, List<byte[]> routes) {
        List<byte[]> rest = routes.subList(1, routes.size());
        Iterator<Reply> replies = server.ask(
                        rest.stream().map(key -> script.call(false, List.of(key), Script.DO_NOTHING)))
                .iterator();
        return rest.stream().filter(key -> replies.next().lacksScript()).toList();
    }

    /** Tells whether something answers as the Cluster's only node, and has other servers run the scripts. */
    private boolean isAFrontFor(Target target) {
        return target.hasAllSlots()
                && server.ask(Request.of("CLUSTER", "NODES"))
                        .orThrow()
                        .text(0)
                        .lines()
                        .anyMatch(line -> line.startsWith(target.node() + " ") && line.contains("myself"));
    }

    /** The first is the recovery record. */
    private List<byte[]> routes(Target target, Set<String> suspectKeys) {
        return target.hasAllSlots()
                ? Stream.concat(names.probes(), suspectKeys.stream().map(names::lockKey))
                        .toList()
                : List.of(names.recoveryRecord(target.homeSlot()));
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
            Identity next = identify(slot);
            if (next.heartbeatAt() != first.heartbeatAt()) {
                return next.heartbeatAt() != 0;
            }
        }
        return false;
    }

    private Identity identify(int slot) {
        return Identity.of(server.run(ServerScripts.IDENTIFY, homeKeys(slot), 0));
    }

    private List<byte[]> homeKeys(int slot) {
        return List.of(names.recoveryRecord(slot), names.members(slot));
    }
}

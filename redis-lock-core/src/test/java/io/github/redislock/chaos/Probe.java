package io.github.redislock.chaos;

import static io.github.redislock.testkit.Threads.inThread;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.ServerGroup;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.exceptions.JedisException;

/**
 * Asks the servers ten times a second whether they serve, and records the outages. A failover is one for as long as it
 * really takes, and so is any change of primary, however quick.
 *
 * <p>Under Sentinel they serve when at least two Sentinels answer, all that answer name the same server, and that one
 * answers as a primary. A Cluster serves when each slot is claimed by exactly one primary, which runs scripts, finds
 * the Cluster healthy and has no slot on the move.
 */
final class Probe implements AutoCloseable {

    private static final int TIMEOUT_MILLIS = 200;

    /** Longer than this between two good answers, and the machine itself has stalled. */
    private static final long STALL = MILLISECONDS.toNanos(700);

    private final ServerGroup group;
    private final Outages outages;
    private final Timeline timeline;
    private final Map<RedisServer, Jedis> connections = new HashMap<>();
    private final CompletableFuture<?> watching;
    private volatile long servedAt = System.nanoTime();
    private volatile boolean closed;

    Probe(ServerGroup group, Outages outages, Timeline timeline) {
        this.group = group;
        this.outages = outages;
        this.timeline = timeline;
        this.watching = inThread(this::watch);
    }

    /** Once this is true, every outage that began before then is on record. */
    boolean servedSince(long instant) {
        return servedAt > instant;
    }

    @Override
    public void close() {
        closed = true;
        watching.join();
        connections.values().forEach(Probe::discard);
    }

    private boolean watch() {
        List<String> last = primaries();
        List<String> served = last;
        while (!closed) {
            LockSupport.parkNanos(MILLISECONDS.toNanos(100));
            long askedAt = System.nanoTime();
            List<String> current = primaries();
            long now = System.nanoTime();
            if (!current.isEmpty()) {
                if (!current.equals(last) || now - servedAt > STALL) {
                    outages.serversOut(servedAt, now);
                    timeline.note(servedAt, "the servers stop serving");
                    timeline.note(now, "the servers serve again: " + current);
                }
                if (!group.sentinels().isEmpty()
                        && !served.isEmpty()
                        && !portOf(current).equals(portOf(served))) {
                    outages.failedOver(now);
                }
                served = current;
                servedAt = askedAt;
            }
            last = current;
        }
        return true;
    }

    private static String portOf(List<String> described) {
        return described.get(0).substring(0, described.get(0).indexOf(' '));
    }

    /** Describes the primaries, or returns none if the servers do not serve. */
    private List<String> primaries() {
        return group.sentinels().isEmpty() ? clusterPrimaries() : namedPrimary();
    }

    private List<String> namedPrimary() {
        List<String> ports = group.sentinels().stream()
                .flatMap(sentinel ->
                        ask(sentinel, jedis -> jedis.sentinelGetMasterAddrByName(ServerGroup.PRIMARY_NAME)).stream())
                .map(address -> address.get(1))
                .toList();
        if (ports.size() < 2 || Set.copyOf(ports).size() > 1) {
            return List.of();
        }
        return group.servers().stream()
                .filter(server -> ports.contains("" + server.port()))
                .filter(server -> ask(server, jedis -> jedis.info("replication").contains("role:master"))
                        .orElse(false))
                .flatMap(server -> describe(server).stream())
                .toList();
    }

    /** With its run id, since a restart can be over between two looks. A Cluster node waits 2 s before it serves. */
    private Optional<String> describe(RedisServer server) {
        return ask(server, jedis -> jedis.info("server"))
                .flatMap(info ->
                        info.lines().filter(line -> line.startsWith("run_id:")).findAny())
                .map(run -> server.port() + " " + run);
    }

    private List<String> clusterPrimaries() {
        List<String> primaries = new ArrayList<>();
        BitSet covered = new BitSet();
        for (RedisServer server : group.servers()) {
            ClusterNode node = ask(server, jedis -> ClusterNode.parse(jedis.clusterNodes()))
                    .orElse(null);
            if (node == null || node.slots().isEmpty()) {
                continue;
            } else if (!node.moving().isEmpty()
                    || covered.intersects(node.slots())
                    || ask(server, jedis -> jedis.eval("return 1")).isEmpty()
                    || !ask(server, Jedis::clusterInfo).orElse("").contains("cluster_state:ok")) {
                return List.of();
            }
            covered.or(node.slots());
            primaries.add(server.port() + " with " + node.slots().cardinality() + " slots");
        }
        return covered.cardinality() == ClusterNode.SLOTS ? primaries : List.of();
    }

    private <T> Optional<T> ask(RedisServer server, Function<Jedis, T> question) {
        try {
            return Optional.of(question.apply(connections.computeIfAbsent(
                    server, unused -> new Jedis(RedisServer.HOST, server.port(), TIMEOUT_MILLIS))));
        } catch (JedisException noAnswer) {
            Optional.ofNullable(connections.remove(server)).ifPresent(Probe::discard);
            return Optional.empty();
        }
    }

    private static void discard(Jedis connection) {
        try {
            connection.close();
        } catch (JedisException alreadyBroken) {
            // Its socket is closed all the same.
        }
    }
}

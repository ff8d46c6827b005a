package io.github.redislock.testkit;

import static io.github.redislock.testkit.Conditions.eventually;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Several servers that work together: replicated, watched by Sentinels, or a Cluster. */
public final class ServerGroup implements AutoCloseable {

    public static final String PRIMARY_NAME = "locks";

    private final List<RedisServer> servers = new ArrayList<>();
    private final List<RedisServer> sentinels = new ArrayList<>();

    private ServerGroup() {}

    /** The first server is the primary. */
    public static ServerGroup replicated(int replicas, String... settings) {
        ServerGroup group = new ServerGroup();
        RedisServer primary = RedisServer.start(settings);
        group.servers.add(primary);
        for (int i = 0; i < replicas; i++) {
            group.servers.add(start(settings, "replicaof " + RedisServer.HOST + " " + primary.port()));
        }
        eventually(() -> primary.onlineReplicas() == replicas);
        return group;
    }

    public static ServerGroup withSentinels(int replicas, String... settings) {
        ServerGroup group = replicated(replicas, settings);
        for (int i = 0; i < 3; i++) {
            group.sentinels.add(RedisServer.sentinel(
                    "sentinel monitor %s %s %d 2"
                            .formatted(
                                    PRIMARY_NAME,
                                    RedisServer.HOST,
                                    group.servers.get(0).port()),
                    "sentinel down-after-milliseconds " + PRIMARY_NAME + " 1500",
                    "sentinel failover-timeout " + PRIMARY_NAME + " 4000"));
        }
        eventually(() -> group.sentinels.stream()
                .map(sentinel -> sentinel.info("master0"))
                .allMatch(state -> state.contains("slaves=" + replicas) && state.contains("sentinels=3")));
        return group;
    }

    /** The first servers are the primaries, with equal ranges of slots. Their replicas follow, in the same order. */
    public static ServerGroup cluster(int shards, boolean replicas, String... settings) {
        ServerGroup group = new ServerGroup();
        List<RedisServer> nodes = group.servers;
        for (int i = 0; i < shards * (replicas ? 2 : 1); i++) {
            RedisServer node =
                    start(settings, "cluster-enabled yes", "cluster-node-timeout 2000", "repl-ping-replica-period 1");
            node.call("CLUSTER", "SET-CONFIG-EPOCH", i + 1);
            if (i < shards) {
                Stream<Integer> slots = IntStream.range(16_384 * i / shards, 16_384 * (i + 1) / shards)
                        .boxed();
                node.call(Stream.concat(Stream.of("CLUSTER", "ADDSLOTS"), slots).toArray());
            }
            nodes.forEach(other -> node.call("CLUSTER", "MEET", RedisServer.HOST, other.port()));
            nodes.add(node);
        }
        for (int i = shards; i < nodes.size(); i++) {
            RedisServer replica = nodes.get(i);
            RedisServer primary = nodes.get(i - shards);
            String id = primary.call("CLUSTER", "MYID").toString();
            eventually(() -> replica.call("CLUSTER", "NODES").toString().contains(id));
            replica.call("CLUSTER", "REPLICATE", id);
            eventually(() -> primary.onlineReplicas() == 1);
        }
        eventually(() -> nodes.stream()
                .allMatch(node -> node.call("CLUSTER", "INFO").toString().contains("cluster_state:ok")
                        && node.call("CLUSTER", "NODES")
                                        .toString()
                                        .lines()
                                        .filter(line -> line.contains("slave"))
                                        .count()
                                == nodes.size() - shards));
        return group;
    }

    public List<RedisServer> servers() {
        return servers;
    }

    /** Returns the servers that believe themselves primaries. */
    public List<RedisServer> primaries() {
        return servers.stream()
                .filter(server -> server.info("role").equals("master"))
                .toList();
    }

    /** Has a Sentinel start a planned failover, as soon as it will. */
    public void failOver() {
        eventually(() -> {
            try {
                return sentinels
                        .get(0)
                        .call("SENTINEL", "FAILOVER", PRIMARY_NAME)
                        .equals("OK");
            } catch (IllegalStateException notYet) {
                return false;
            }
        });
    }

    /** Moves a Cluster slot and its keys, in the steps that {@code redis-cli} takes. */
    public void moveSlot(int slot, RedisServer from, RedisServer to, Runnable halfway) {
        Object target = to.call("CLUSTER", "MYID");
        to.call("CLUSTER", "SETSLOT", slot, "IMPORTING", from.call("CLUSTER", "MYID"));
        from.call("CLUSTER", "SETSLOT", slot, "MIGRATING", target);
        halfway.run();
        from.migrateSlot(slot, to);
        to.call("CLUSTER", "SETSLOT", slot, "NODE", target);
        from.call("CLUSTER", "SETSLOT", slot, "NODE", target);
    }

    public List<RedisServer> sentinels() {
        return sentinels;
    }

    private static RedisServer start(String[] given, String... own) {
        return RedisServer.start(Stream.concat(Stream.of(own), Stream.of(given)).toArray(String[]::new));
    }

    @Override
    public void close() {
        sentinels.forEach(RedisServer::close);
        servers.forEach(RedisServer::close);
    }
}

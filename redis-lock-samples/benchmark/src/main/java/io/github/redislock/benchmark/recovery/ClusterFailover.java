package io.github.redislock.benchmark.recovery;

import static io.github.redislock.testkit.Conditions.eventually;

import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.ServerGroup;
import java.util.List;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration;

/** A planned failover of the first of three shards. The pause counts from the replica's promotion. */
final class ClusterFailover implements Fault {

    private static final int SHARDS = 3;

    private final ServerGroup group = ServerGroup.cluster(SHARDS, true);
    private RedisServer primary = group.servers().get(0);
    private RedisServer replica = group.servers().get(SHARDS);

    @Override
    public RedisConfiguration configuration() {
        return new RedisClusterConfiguration(servers().stream()
                .map(server -> RedisServer.HOST + ":" + server.port())
                .toList());
    }

    @Override
    public List<RedisServer> servers() {
        return group.servers();
    }

    @Override
    public void awaitReady() {
        eventually(() -> replica.info("master_link_status").equals("up"));
    }

    @Override
    public long strike() {
        RedisServer promoted = replica;
        promoted.call("CLUSTER", "FAILOVER");
        eventually(() -> promoted.info("role").equals("master"));
        replica = primary;
        primary = promoted;
        return System.nanoTime();
    }

    @Override
    public void close() {
        group.close();
    }
}

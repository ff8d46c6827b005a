package io.github.redislock.redis;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.RedisSocketConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;

/** Which primary serves each hash slot. This base serves all of them from one shard at fixed addresses. */
class Topology {

    final Environment environment;
    final List<Shard> shards = new CopyOnWriteArrayList<>();

    private final Runnable onConnected;

    Topology(Environment environment, Runnable onConnected) {
        this.environment = environment;
        this.onConnected = onConnected;
    }

    static Topology of(Environment environment, Runnable onConnected) {
        RedisConfiguration configuration = environment.driver.configuration();
        if (configuration instanceof RedisClusterConfiguration cluster) {
            return new ClusterTopology(environment, onConnected, cluster);
        } else if (configuration instanceof RedisSentinelConfiguration sentinel) {
            return new SentinelTopology(environment, onConnected, sentinel);
        }
        return new Topology(environment, onConnected);
    }

    /** Starts connecting. The future completes when the first attempts have ended, well or badly. */
    CompletableFuture<Void> start() {
        addShard().link.pointAt(fixedAddresses(environment.driver.configuration()));
        return tried();
    }

    void submit(Operation operation) {
        shards.get(0).submit(operation);
    }

    /** Something went wrong that a change of primary would explain. */
    void doubt() {}

    void close() {
        shards.forEach(Shard::close);
    }

    final void connected() {
        onConnected.run();
    }

    final Shard addShard() {
        Shard shard = new Shard(environment, this);
        shards.add(shard);
        return shard;
    }

    final CompletableFuture<Void> tried() {
        return CompletableFuture.allOf(
                shards.stream().map(shard -> shard.link.tried).toArray(CompletableFuture<?>[]::new));
    }

    private static List<Address> fixedAddresses(RedisConfiguration configuration) {
        if (configuration instanceof RedisSocketConfiguration socket) {
            return List.of(new Address(socket.getSocket(), 0));
        }
        List<RedisStandaloneConfiguration> servers =
                configuration instanceof RedisStaticMasterReplicaConfiguration group
                        ? group.getNodes()
                        : List.of((RedisStandaloneConfiguration) configuration);
        return servers.stream()
                .map(server -> new Address(server.getHostName(), server.getPort()))
                .toList();
    }
}

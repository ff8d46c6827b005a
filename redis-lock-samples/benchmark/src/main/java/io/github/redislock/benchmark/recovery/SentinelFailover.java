package io.github.redislock.benchmark.recovery;

import static io.github.redislock.testkit.Conditions.eventually;

import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.ServerGroup;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;

/** A planned failover. The pause counts from when most Sentinels name the new primary. */
final class SentinelFailover implements Fault {

    private final ServerGroup group = ServerGroup.withSentinels(1);

    @Override
    public RedisConfiguration configuration() {
        RedisSentinelConfiguration configuration = new RedisSentinelConfiguration().master(ServerGroup.PRIMARY_NAME);
        group.sentinels().forEach(sentinel -> configuration.sentinel(RedisServer.HOST, sentinel.port()));
        return configuration;
    }

    @Override
    public List<RedisServer> servers() {
        return Stream.concat(group.servers().stream(), group.sentinels().stream())
                .toList();
    }

    /** The Sentinels take about ten seconds to make a replica of the old primary. */
    @Override
    public void awaitReady() {
        eventually(() -> group.servers().stream().anyMatch(server -> server.onlineReplicas() == 1));
    }

    @Override
    public long strike() {
        Object old = primaryNamedBy(group.sentinels().get(0));
        group.failOver();
        eventually(() -> group.sentinels().stream()
                        .filter(sentinel -> !primaryNamedBy(sentinel).equals(old))
                        .count()
                > group.sentinels().size() / 2);
        return System.nanoTime();
    }

    @Override
    public void close() {
        group.close();
    }

    private static Object primaryNamedBy(RedisServer sentinel) {
        return sentinel.call("SENTINEL", "GET-MASTER-ADDR-BY-NAME", ServerGroup.PRIMARY_NAME);
    }
}

package io.github.redislock.benchmark;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.redislock.LockSettings;
import io.github.redislock.benchmark.recovery.Library;
import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.Relay;
import io.github.redislock.testkit.ServerGroup;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.redisson.api.RedissonClient;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;

/** The servers of one workload, and the clients that have been connected to them. */
final class Site implements AutoCloseable {

    enum Deployment {
        SINGLE,
        /** One server behind a relay that adds 1 ms to each round trip. */
        DISTANT,
        EVICTING,
        REPLICATED,
        /** A primary with a replica, behind the same relay. */
        DISTANT_REPLICATED,
        CLUSTER;

        boolean isDistant() {
            return this == DISTANT || this == DISTANT_REPLICATED;
        }
    }

    /** The defaults, but for the wait beside a new server: nobody can have held a lock on one that was started here. */
    static final LockSettings SETTINGS = LockSettings.defaults().withAssumeNewRedis(true);

    private final Deque<AutoCloseable> resources = new ArrayDeque<>();
    private final boolean cluster;
    private final List<RedisServer> primaries;
    private final @Nullable Relay relay;

    Site(Deployment deployment) {
        this.cluster = deployment == Deployment.CLUSTER;
        this.primaries = switch (deployment) {
            case SINGLE, DISTANT -> List.of(own(RedisServer.start()));
            case EVICTING -> List.of(own(RedisServer.start("maxmemory 500mb", "maxmemory-policy volatile-lru")));
            case REPLICATED, DISTANT_REPLICATED ->
                own(ServerGroup.replicated(1)).primaries();
            case CLUSTER -> own(ServerGroup.cluster(3, false)).primaries();
        };
        this.relay = deployment.isDistant() ? own(new Relay(primaries.get(0).port())) : null;
    }

    <T extends AutoCloseable> T own(T resource) {
        resources.push(resource);
        return resource;
    }

    /** Returns whether there is a delay to add, which makes every client connect again. */
    boolean slowDown() {
        if (relay != null) {
            relay.delay(Duration.ofMillis(1));
            relay.cut(); // A real connection has its distance from the start.
        }
        return relay != null;
    }

    /** Returns the CPU time that the primaries have used. */
    double cpuSeconds() {
        return primaries.stream().mapToDouble(RedisServer::cpuSeconds).sum();
    }

    StringRedisTemplate lettuce() {
        LettuceConnectionFactory factory =
                new LettuceConnectionFactory(servers(), LettuceClientConfiguration.defaultConfiguration());
        factory.afterPropertiesSet();
        own(factory::destroy);
        return new StringRedisTemplate(factory);
    }

    /** The factory is not started, since the lock needs only its settings. */
    StringRedisTemplate jedis() {
        return new StringRedisTemplate(new JedisConnectionFactory(standalone()));
    }

    RedissonClient redisson() {
        RedissonClient client = Library.redisson(servers());
        own(() -> client.shutdown(0, 2, SECONDS));
        return client;
    }

    @Override
    public void close() throws Exception {
        while (!resources.isEmpty()) {
            resources.pop().close();
        }
    }

    private RedisStandaloneConfiguration standalone() {
        return new RedisStandaloneConfiguration(
                RedisServer.HOST, relay == null ? primaries.get(0).port() : relay.port());
    }

    private RedisConfiguration servers() {
        return cluster
                ? new RedisClusterConfiguration(primaries.stream()
                        .map(server -> RedisServer.HOST + ":" + server.port())
                        .toList())
                : standalone();
    }
}

package io.github.redislock.benchmark.recovery;

import static io.github.redislock.testkit.Threads.inParallel;

import io.github.redislock.LockSettings;
import io.github.redislock.RedisLock;
import io.github.redislock.strategy.TokenRedisLock;
import io.lettuce.core.resource.ClientResources;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;

/** Clients that each stand for a process. Only Spring's factories share threads, to keep them light. */
final class Fleet implements AutoCloseable {

    /** The size of a large fleet, which a small machine may have to lower. */
    static final int LARGE = Integer.getInteger("clients", 200);

    static final Duration WAIT = Duration.ofSeconds(60);

    /** The defaults, but for the wait beside a new server. That excuses no later restart or failover. */
    static final LockSettings FOUNDER = LockSettings.defaults().withAssumeNewRedis(true);

    /** More would starve each other of CPU until their connections time out, which separate processes would not. */
    private static final int AT_ONCE = 20;

    private static final ClientResources RESOURCES = ClientResources.create();

    private final List<Runnable> stops = new CopyOnWriteArrayList<>();
    private final List<RedisLock> clients = new CopyOnWriteArrayList<>();

    /** Starts the clients side by side, and returns once each has been granted a lock. */
    private Fleet(int size, Function<Fleet, RedisConnectionFactory> connect, LockSettings settings) {
        try {
            while (clients.size() < size) {
                inParallel(Math.min(AT_ONCE, size - clients.size()), number -> add(connect.apply(this), settings));
            }
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    Fleet(int size, RedisConfiguration servers, LettuceClientConfiguration connections, LockSettings settings) {
        this(size, fleet -> fleet.lettuce(servers, connections), settings);
    }

    /** A large fleet uses Jedis. Lettuce takes so much CPU to connect that in one JVM it would be all we measure. */
    Fleet(int size, RedisConfiguration servers, LockSettings settings) {
        this(
                size,
                fleet -> size > AT_ONCE
                        ? jedis(servers)
                        : fleet.lettuce(servers, connections().build()),
                settings);
    }

    static LettuceClientConfiguration.LettuceClientConfigurationBuilder connections() {
        return LettuceClientConfiguration.builder().clientResources(RESOURCES);
    }

    static void takeNewLock(RedisLock client) {
        client.mutex(Fault.TAG + UUID.randomUUID()).run(WAIT, lease -> {});
    }

    List<RedisLock> clients() {
        return clients;
    }

    @Override
    public void close() {
        inParallel(AT_ONCE, thread -> {
            for (int number = thread; number < clients.size(); number += AT_ONCE) {
                clients.get(number).close();
            }
        });
        stops.forEach(Runnable::run);
    }

    private RedisConnectionFactory lettuce(RedisConfiguration servers, LettuceClientConfiguration connections) {
        LettuceConnectionFactory factory = new LettuceConnectionFactory(servers, connections);
        factory.afterPropertiesSet();
        stops.add(factory::destroy);
        return factory;
    }

    /** The factory is not started, since the lock needs only its settings. */
    private static RedisConnectionFactory jedis(RedisConfiguration servers) {
        return servers instanceof RedisSentinelConfiguration sentinel
                ? new JedisConnectionFactory(sentinel)
                : servers instanceof RedisClusterConfiguration cluster
                        ? new JedisConnectionFactory(cluster)
                        : new JedisConnectionFactory((RedisStandaloneConfiguration) servers);
    }

    private void add(RedisConnectionFactory factory, LockSettings settings) {
        RedisLock client = new TokenRedisLock(new StringRedisTemplate(factory), settings);
        clients.add(client);
        takeNewLock(client);
    }
}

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
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;

/** Clients that each stand for a process. Only Spring's factories share threads, to keep 200 of them light. */
final class Fleet implements AutoCloseable {

    static final Duration WAIT = Duration.ofSeconds(60);

    /** The defaults, but for the wait beside a new server. That excuses no later restart or failover. */
    static final LockSettings FOUNDER = LockSettings.defaults().withAssumeNewRedis(true);

    private static final ClientResources RESOURCES = ClientResources.create();

    private final List<LettuceConnectionFactory> factories = new CopyOnWriteArrayList<>();
    private final List<RedisLock> clients = new CopyOnWriteArrayList<>();

    /** Starts the clients side by side, and returns once each has been granted a lock. */
    Fleet(int size, RedisConfiguration servers, LettuceClientConfiguration connections, LockSettings settings) {
        inParallel(size, number -> {
            LettuceConnectionFactory factory = new LettuceConnectionFactory(servers, connections);
            factory.afterPropertiesSet();
            factories.add(factory);
            RedisLock client = new TokenRedisLock(new StringRedisTemplate(factory), settings);
            clients.add(client);
            takeNewLock(client);
        });
    }

    Fleet(int size, RedisConfiguration servers, LockSettings settings) {
        this(size, servers, connections().build(), settings);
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
        inParallel(clients.size(), number -> clients.get(number).close());
        factories.forEach(LettuceConnectionFactory::destroy);
    }
}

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

    /** The size of a large fleet, which a small machine may have to lower. */
    static final int LARGE = Integer.getInteger("clients", 200);

    static final Duration WAIT = Duration.ofSeconds(60);

    /** The defaults, but for the wait beside a new server. That excuses no later restart or failover. */
    static final LockSettings FOUNDER = LockSettings.defaults().withAssumeNewRedis(true);

    /** More would starve each other of CPU until their connections time out, which separate processes would not. */
    private static final int AT_ONCE = 20;

    private static final ClientResources RESOURCES = ClientResources.create();

    private final List<LettuceConnectionFactory> factories = new CopyOnWriteArrayList<>();
    private final List<RedisLock> clients = new CopyOnWriteArrayList<>();

    /** Starts the clients side by side, and returns once each has been granted a lock. */
    Fleet(int size, RedisConfiguration servers, LettuceClientConfiguration connections, LockSettings settings) {
        try {
            while (clients.size() < size) {
                inParallel(Math.min(AT_ONCE, size - clients.size()), number -> add(servers, connections, settings));
            }
        } catch (RuntimeException e) {
            close();
            throw e;
        }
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
        inParallel(AT_ONCE, thread -> {
            for (int number = thread; number < clients.size(); number += AT_ONCE) {
                clients.get(number).close();
            }
        });
        factories.forEach(LettuceConnectionFactory::destroy);
    }

    private void add(RedisConfiguration servers, LettuceClientConfiguration connections, LockSettings settings) {
        LettuceConnectionFactory factory = new LettuceConnectionFactory(servers, connections);
        factory.afterPropertiesSet();
        factories.add(factory);
        RedisLock client = new TokenRedisLock(new StringRedisTemplate(factory), settings);
        clients.add(client);
        takeNewLock(client);
    }
}

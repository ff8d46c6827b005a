package io.github.redislock.benchmark;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.redislock.Lockable;
import io.github.redislock.RedisLock;
import io.github.redislock.strategy.TimestampRedisLock;
import io.github.redislock.strategy.TokenRedisLock;
import io.github.redislock.testkit.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import lombok.RequiredArgsConstructor;
import org.redisson.Redisson;
import org.redisson.api.RPermitExpirableSemaphore;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.script.RedisScript;
import org.springframework.integration.redis.util.RedisLockRegistry;
import org.springframework.integration.redis.util.RedisLockRegistry.RedisLockType;

/** The libraries under test, each on its default settings. */
@RequiredArgsConstructor
enum Contender {
    OURS("redis-lock"),
    OURS_JEDIS("redis-lock, Jedis"),
    OURS_TIMESTAMP("redis-lock, timestamp"),
    BARE("bare SET NX"),
    REDISSON("Redisson"),
    REDISSON_FAIR("Redisson fair"),
    SI_SPIN("Spring Integration spin"),
    SI_PUB_SUB("Spring Integration pub-sub");

    private static final RedisScript<Long> RELEASE = RedisScript.of(
            "return redis.call('GET', KEYS[1]) == ARGV[1] and redis.call('DEL', KEYS[1]) or 0", Long.class);

    /** Never closed, and kept so that Lettuce does not warn when one is collected. */
    private static final List<Object> FACTORIES = new CopyOnWriteArrayList<>();

    final String label;

    Locker mutex(int port) {
        return switch (this) {
            case OURS -> scoped(ours(port)::mutex);
            case OURS_JEDIS -> scoped(new TokenRedisLock(new StringRedisTemplate(jedis(port)))::mutex);
            case OURS_TIMESTAMP -> scoped(new TimestampRedisLock(new StringRedisTemplate(lettuce(port)))::mutex);
            case BARE -> bare(new StringRedisTemplate(lettuce(port)));
            case REDISSON -> Locker.of(redisson(port)::getLock);
            case REDISSON_FAIR -> Locker.of(redisson(port)::getFairLock);
            case SI_SPIN -> registry(port, RedisLockType.SPIN_LOCK);
            case SI_PUB_SUB -> registry(port, RedisLockType.PUB_SUB_LOCK);
        };
    }

    /** Returns the read side, then the write side. */
    List<Locker> readWrite(int port) {
        if (this == OURS) {
            RedisLock lock = ours(port);
            return List.of(scoped(lock::shared), scoped(lock::mutex));
        }
        RedissonClient client = redisson(port);
        return List.of(
                Locker.of(key -> client.getReadWriteLock(key).readLock()),
                Locker.of(key -> client.getReadWriteLock(key).writeLock()));
    }

    Locker semaphore(int port, int permits) {
        if (this == OURS) {
            RedisLock lock = ours(port);
            return scoped(key -> lock.semaphore(key, permits));
        }
        RedissonClient client = redisson(port);
        Map<String, RPermitExpirableSemaphore> semaphores = new ConcurrentHashMap<>();
        return (key, work) -> {
            RPermitExpirableSemaphore semaphore = semaphores.computeIfAbsent(key, name -> {
                RPermitExpirableSemaphore created = client.getPermitExpirableSemaphore(name);
                created.trySetPermits(permits);
                return created;
            });
            String permit = semaphore.acquire(10, SECONDS);
            work.run();
            semaphore.release(permit);
        };
    }

    static TokenRedisLock ours(int port) {
        return new TokenRedisLock(new StringRedisTemplate(lettuce(port)));
    }

    private static Locker scoped(Function<String, Lockable> locks) {
        return (key, work) -> locks.apply(key).run(Locker.WAIT, lease -> work.run());
    }

    private static Locker bare(StringRedisTemplate redis) {
        String process = UUID.randomUUID().toString();
        AtomicLong sequence = new AtomicLong();
        return (key, work) -> {
            String id = process + sequence.incrementAndGet();
            while (!Boolean.TRUE.equals(redis.opsForValue().setIfAbsent(key, id, Duration.ofSeconds(10)))) {
                Thread.sleep(10);
            }
            work.run();
            redis.execute(RELEASE, List.of(key), id);
        };
    }

    private static Locker registry(int port, RedisLockType type) {
        RedisLockRegistry registry = new RedisLockRegistry(lettuce(port), "si");
        registry.setRedisLockType(type);
        return Locker.of(registry::obtain);
    }

    private static RedissonClient redisson(int port) {
        Config config = new Config();
        config.useSingleServer().setAddress("redis://" + RedisServer.HOST + ":" + port);
        return Redisson.create(config);
    }

    private static RedisConnectionFactory lettuce(int port) {
        LettuceConnectionFactory factory = new LettuceConnectionFactory(RedisServer.HOST, port);
        FACTORIES.add(factory);
        factory.afterPropertiesSet();
        return factory;
    }

    private static RedisConnectionFactory jedis(int port) {
        JedisConnectionFactory factory =
                new JedisConnectionFactory(new RedisStandaloneConfiguration(RedisServer.HOST, port));
        factory.afterPropertiesSet();
        return factory;
    }
}

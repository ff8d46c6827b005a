package io.github.redislock.benchmark;

import io.github.redislock.LockSettings;
import io.github.redislock.RedisLock;
import io.github.redislock.adapter.IntegrationLockRegistry;
import io.github.redislock.adapter.ShedLockProvider;
import io.github.redislock.strategy.TimestampRedisLock;
import io.github.redislock.strategy.TokenRedisLock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.function.BiConsumer;
import java.util.function.BiPredicate;
import java.util.function.Function;
import lombok.RequiredArgsConstructor;
import net.javacrumbs.shedlock.core.LockConfiguration;
import net.javacrumbs.shedlock.core.LockProvider;
import net.javacrumbs.shedlock.core.SimpleLock;
import net.javacrumbs.shedlock.provider.redis.spring.RedisLockProvider;
import org.redisson.api.RLock;
import org.redisson.api.RedissonClient;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.script.RedisScript;
import org.springframework.integration.redis.util.RedisLockRegistry;
import org.springframework.integration.redis.util.RedisLockRegistry.RedisLockType;

/** The libraries and interfaces under test, each on its default settings unless its label says otherwise. */
@RequiredArgsConstructor
enum Contender {
    OURS("redis-lock"),
    OURS_JEDIS("redis-lock, Jedis"),
    OURS_TIMESTAMP("redis-lock, timestamp"),
    OURS_PORTABLE("redis-lock, portable transport"),
    OURS_NO_WAIT("redis-lock, release without waiting"),
    OURS_TRY_LOCK("tryLock and releaseLock"),
    OURS_ANNOTATION("The annotation"),
    OURS_CURRENT_LEASE("The annotation, with CurrentLease.get()"),
    OURS_MONO("An annotated Mono"),
    OURS_SHARED("shared"),
    OURS_SEMAPHORE("semaphore"),
    OURS_ASYNC("redis-lock, acquireAsync"),
    OURS_ALL_OF("redis-lock, allOf"),
    OURS_JPA("redis-lock"),
    OURS_EMPTY_SESSION("No entity"),
    OURS_FULL_SESSION("5,000 entities"),
    OURS_BESIDE_BARE("redis-lock and bare commands together"),
    OURS_TICK_OVER("runOnce, for a tick that has run"),
    OURS_TICK_NEW("runOnce, for a new tick"),
    OURS_LAST_RUN("lastRun"),
    OURS_HOLDER_OF("holderOf"),
    OURS_EXTEND("extendLock"),
    OURS_REGISTRY("IntegrationLockRegistry"),
    OURS_SHEDLOCK("ShedLockProvider"),
    SHEDLOCK("ShedLock 7.10.1"),
    BARE_GET("One GET"),
    BARE("Bare commands"),
    REDISSON("Redisson"),
    REDISSON_FAIR("Redisson, fair"),
    REDISSON_ASYNC("Redisson, lockAsync"),
    REDISSON_MULTI("Redisson, multi-lock"),
    SI_SPIN("Spring Integration, spin"),
    SI_PUB_SUB("Spring Integration, pub-sub"),
    SI_JPA("Spring Integration, spin");

    private static final RedisScript<Long> RELEASE = RedisScript.of(
            "return redis.call('GET', KEYS[1]) == ARGV[1] and redis.call('DEL', KEYS[1]) or 0", Long.class);

    private static final AtomicLong IDS = new AtomicLong();

    final String label;

    Locker connect(Site site, int client) {
        LockSettings defaults = Site.SETTINGS;
        return switch (this) {
            case OURS -> Locker.scoped(ours(site, defaults)::mutex);
            case OURS_JEDIS -> Locker.scoped(site.own(new TokenRedisLock(site.jedis(), defaults))::mutex);
            case OURS_TIMESTAMP -> Locker.scoped(site.own(new TimestampRedisLock(site.lettuce(), defaults))::mutex);
            case OURS_PORTABLE ->
                Locker.scoped(ours(site, defaults.withTransport(LockSettings.Transport.PORTABLE))::mutex);
            case OURS_NO_WAIT ->
                Locker.scoped(
                        ours(site, defaults.withReleaseWithoutWaiting(true).withKeyPrefix("unwaited:"))::mutex);
            case OURS_TRY_LOCK -> named(ours(site, defaults));
            case OURS_ANNOTATION -> Annotated.on(site, ours(site, defaults))::plain;
            case OURS_CURRENT_LEASE -> Annotated.on(site, ours(site, defaults))::withLease;
            case OURS_MONO -> mono(Annotated.on(site, ours(site, defaults)));
            case OURS_SHARED -> Locker.scoped(ours(site, defaults)::shared);
            case OURS_SEMAPHORE -> semaphore(ours(site, defaults));
            case OURS_ASYNC -> async(ours(site, defaults));
            case OURS_ALL_OF -> allOf(ours(site, defaults));
            case OURS_JPA -> new Sales(site).underOurs(ours(site, defaults));
            case OURS_EMPTY_SESSION -> OpenSession.holding(0, site, ours(site, defaults));
            case OURS_FULL_SESSION -> OpenSession.holding(5000, site, ours(site, defaults));
            case OURS_BESIDE_BARE ->
                client == 0 ? Locker.scoped(ours(site, defaults.withKeyPrefix(""))::mutex) : bare(site.lettuce());
            case OURS_TICK_OVER -> NamedCalls.tickThatHasRun(ours(site, defaults));
            case OURS_TICK_NEW -> NamedCalls.newTick(ours(site, defaults));
            case OURS_LAST_RUN -> NamedCalls.lastRun(ours(site, defaults));
            case OURS_HOLDER_OF -> NamedCalls.holderOf(ours(site, defaults));
            case OURS_EXTEND -> NamedCalls.extendLock(ours(site, defaults));
            case OURS_REGISTRY -> Locker.of(new IntegrationLockRegistry(ours(site, defaults))::obtain);
            case OURS_SHEDLOCK -> provider(new ShedLockProvider(ours(site, defaults)));
            case SHEDLOCK -> provider(new RedisLockProvider(site.lettuce().getRequiredConnectionFactory()));
            case BARE_GET -> NamedCalls.get(site.lettuce());
            case BARE -> bare(site.lettuce());
            case REDISSON -> prefixed("r:", site.redisson()::getLock);
            case REDISSON_FAIR -> prefixed("f:", site.redisson()::getFairLock);
            case REDISSON_ASYNC -> async(site.redisson());
            case REDISSON_MULTI -> multi(site.redisson());
            case SI_SPIN -> registry(site, RedisLockType.SPIN_LOCK);
            case SI_PUB_SUB -> registry(site, RedisLockType.PUB_SUB_LOCK);
            case SI_JPA -> new Sales(site).under(registry(site, RedisLockType.SPIN_LOCK));
        };
    }

    private static RedisLock ours(Site site, LockSettings settings) {
        return site.own(new TokenRedisLock(site.lettuce(), settings));
    }

    private static Locker prefixed(String prefix, Function<String, Lock> locks) {
        return Locker.of(key -> locks.apply(prefix + key));
    }

    private static Locker mono(Annotated service) {
        return (key, work) -> service.mono(key, work).block();
    }

    private static Locker semaphore(RedisLock lock) {
        return Locker.scoped(key -> lock.semaphore(key, 4));
    }

    private static Locker allOf(RedisLock lock) {
        return Locker.scoped(keys -> lock.allOf(Workload.keysIn(keys)));
    }

    private static Locker multi(RedissonClient client) {
        return Locker.of(keys -> client.getMultiLock(
                Workload.keysIn(keys).stream().map(client::getLock).toArray(RLock[]::new)));
    }

    private static Locker async(RedisLock lock) {
        return Locker.async(
                (key, work) -> lock.mutex(key).acquireAsync(Locker.WAIT).thenCompose(handle -> {
                    work.run();
                    return handle.closeAsync();
                }));
    }

    private static Locker async(RedissonClient client) {
        return Locker.async((key, work) -> {
            RLock lock = client.getLock(key);
            long owner = IDS.incrementAndGet();
            return lock.lockAsync(owner).thenRun(work).thenCompose(done -> lock.unlockAsync(owner));
        });
    }

    private static Locker named(RedisLock lock) {
        return polling((key, id) -> lock.tryLock(key, id, 10_000), lock::releaseLock);
    }

    private static Locker bare(StringRedisTemplate redis) {
        return polling(
                (key, id) -> Boolean.TRUE.equals(redis.opsForValue().setIfAbsent(key, id, Duration.ofSeconds(10))),
                (key, id) -> redis.execute(RELEASE, List.of(key), id));
    }

    private static Locker polling(BiPredicate<String, String> take, BiConsumer<String, String> release) {
        String process = UUID.randomUUID().toString();
        return (key, work) -> {
            String id = process + IDS.incrementAndGet();
            while (!take.test(key, id)) {
                Thread.sleep(10);
            }
            work.run();
            release.accept(key, id);
        };
    }

    /** A provider does not wait, so this suits only keys that nobody else wants. */
    private static Locker provider(LockProvider provider) {
        return (key, work) -> {
            SimpleLock held = provider.lock(
                            new LockConfiguration(Instant.now(), key, Duration.ofSeconds(10), Duration.ZERO))
                    .orElseThrow();
            work.run();
            held.unlock();
        };
    }

    private static Locker registry(Site site, RedisLockType type) {
        RedisLockRegistry registry = new RedisLockRegistry(site.lettuce().getRequiredConnectionFactory(), type.name());
        registry.setRedisLockType(type);
        site.own(registry::destroy);
        return Locker.of(registry::obtain);
    }
}

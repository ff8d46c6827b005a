package io.github.redislock.migration;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Conditions.throughout;
import static io.github.redislock.testkit.Threads.inThread;
import static java.time.Duration.ZERO;
import static java.time.Duration.ofMinutes;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.LockBusyException;
import io.github.redislock.LockSettings;
import io.github.redislock.RedisLock;
import io.github.redislock.adapter.IntegrationLockRegistry;
import io.github.redislock.adapter.ShedLockProvider;
import io.github.redislock.strategy.TokenRedisLock;
import io.github.redislock.testkit.RedisServer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import net.javacrumbs.shedlock.core.DefaultLockingTaskExecutor;
import net.javacrumbs.shedlock.core.LockConfiguration;
import net.javacrumbs.shedlock.core.LockProvider;
import net.javacrumbs.shedlock.core.SimpleLock;
import net.javacrumbs.shedlock.provider.redis.spring.RedisLockProvider;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.redisson.Redisson;
import org.redisson.api.RLock;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.integration.redis.util.RedisLockRegistry;
import org.springframework.integration.redis.util.RedisLockRegistry.RedisLockType;
import org.springframework.integration.support.leader.LockRegistryLeaderInitiator;
import org.springframework.integration.support.locks.LockRegistry;

/** Runs the recipes in the manual's migration page. Each instance has its own clients, and all share one Redis. */
@Tag("thorough")
class RollingDeployTest {

    private static final String KEY = "order";
    private static final int TURNS = 30;

    enum Library {
        REDISSON,
        SPRING_INTEGRATION,
        SPRING_INTEGRATION_WITH_PUB_SUB,
        SHEDLOCK
    }

    enum Version {
        OLD,
        BOTH,
        NEW
    }

    /** Runs the work under the lock, or not at all if that is busy. */
    interface Instance {
        void attempt(Runnable work) throws Exception;
    }

    @AutoClose
    static final RedisServer server = RedisServer.start();

    final Deque<AutoCloseable> opened = new ArrayDeque<>();

    @AfterEach
    void stopTheInstances() throws Exception {
        for (AutoCloseable resource : opened) {
            resource.close();
        }
        server.call("FLUSHALL");
    }

    @ParameterizedTest
    @EnumSource
    void neitherDeployLetsWorkOverlap(Library library) {
        Instance between = start(library, Version.BOTH);
        assertThat(overlaps(start(library, Version.OLD), between)).isZero();
        assertThat(overlaps(between, start(library, Version.NEW))).isZero();
    }

    @ParameterizedTest
    @EnumSource
    void skippingTheFirstDeployDoes(Library library) {
        assertThat(overlaps(start(library, Version.OLD), start(library, Version.NEW)))
                .isPositive();
    }

    @Test
    void shedLocksTimesHoldForOldAndNewInstancesAlike() {
        LockProvider old = provider(Version.OLD);
        LockProvider between = provider(Version.BOTH);
        LockProvider next = provider(Version.NEW);

        SimpleLock lock = between.lock(terms()).orElseThrow();
        SimpleLock extended = lock.extend(ofMinutes(60), ofMinutes(5)).orElseThrow();
        assertThat(minutesLeft()).allSatisfy(left -> assertThat(left).isBetween(59.0, 60.0));
        extended.unlock();
        assertThat(minutesLeft()).allSatisfy(left -> assertThat(left).isBetween(4.0, 5.0));
        assertThat(List.of(old, between, next))
                .allMatch(provider -> provider.lock(terms()).isEmpty());
    }

    @Test
    void leadershipPassesFromAnOldInstanceToANewOneWithOneLeaderAtATime() {
        LockRegistryLeaderInitiator oldest = candidate(Version.OLD);
        eventually(() -> oldest.getContext().isLeader());
        LockRegistryLeaderInitiator leader = oldest;
        for (Version version : List.of(Version.BOTH, Version.NEW)) {
            LockRegistryLeaderInitiator next = candidate(version);
            throughout(Duration.ofMillis(500), () -> !next.getContext().isLeader());
            leader.stop();
            eventually(() -> next.getContext().isLeader());
            leader = next;
        }
    }

    @Test
    void theFirstDeploysRegistryIsInjectedInPlaceOfTheOldOne() {
        RedisConnectionFactory factory = factory();
        try (AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext()) {
            context.registerBean(RedisLock.class, this::ourLock);
            context.registerBean(RedisConnectionFactory.class, () -> factory);
            context.registerBean(RedisLockRegistry.class, () -> new RedisLockRegistry(factory, "shop"));
            context.register(FirstDeploy.class, User.class);
            context.refresh();
            Lock lock = context.getBean(User.class).registry().obtain(KEY);
            lock.lock();
            try {
                assertThat(server.call("EXISTS", "shop:" + KEY, "lock:" + KEY)).isEqualTo(2L);
            } finally {
                lock.unlock();
            }
        }
    }

    record User(LockRegistry<?> registry) {}

    /** Two threads of each instance compete until both instances have had their turns. */
    private static int overlaps(Instance one, Instance other) {
        AtomicInteger inside = new AtomicInteger();
        AtomicInteger overlaps = new AtomicInteger();
        AtomicBoolean stop = new AtomicBoolean();
        List<Instance> instances = List.of(one, other);
        List<AtomicInteger> turns = List.of(new AtomicInteger(), new AtomicInteger());
        List<CompletableFuture<Integer>> threads = Stream.of(0, 0, 1, 1)
                .map(side -> inThread(() -> {
                    while (!stop.get()) {
                        instances.get(side).attempt(() -> {
                            if (inside.incrementAndGet() > 1) {
                                overlaps.incrementAndGet();
                            }
                            spend(3);
                            inside.decrementAndGet();
                            turns.get(side).incrementAndGet();
                        });
                        // Some of these locks are unfair, so whoever is ahead leaves gaps for the other.
                        spend(turns.get(side).get() > turns.get(1 - side).get() + 5 ? 20 : 1);
                    }
                    return side;
                }))
                .toList();
        try {
            eventually(() -> turns.stream().allMatch(count -> count.get() >= TURNS)
                    || threads.stream().anyMatch(CompletableFuture::isDone));
        } finally {
            stop.set(true);
            threads.forEach(CompletableFuture::join);
        }
        return overlaps.get();
    }

    private static void spend(long millis) {
        LockSupport.parkNanos(MILLISECONDS.toNanos(millis));
    }

    private Instance start(Library library, Version version) {
        return switch (library) {
            case REDISSON -> onRedisson(version);
            case SPRING_INTEGRATION -> onRegistry(version, RedisLockType.SPIN_LOCK);
            case SPRING_INTEGRATION_WITH_PUB_SUB -> onRegistry(version, RedisLockType.PUB_SUB_LOCK);
            case SHEDLOCK -> {
                DefaultLockingTaskExecutor executor = new DefaultLockingTaskExecutor(provider(version));
                yield work -> executor.executeWithLock(work, terms());
            }
        };
    }

    private Instance onRedisson(Version version) {
        if (version == Version.NEW) {
            RedisLock lock = ourLock();
            return unlessBusy(work -> lock.mutex(KEY).run(Duration.ofSeconds(3), lease -> work.run()));
        }
        Config config = new Config();
        config.useSingleServer()
                .setAddress("redis://" + RedisServer.HOST + ":" + server.port())
                .setConnectionMinimumIdleSize(2);
        RedissonClient redisson = Redisson.create(config);
        opened.push(redisson::shutdown);
        if (version == Version.OLD) {
            return work -> under(redisson.getLock(KEY), work);
        }
        RedisLock lock = ourLock();
        return unlessBusy(work -> underBoth(lock, redisson, KEY, work));
    }

    private static void underBoth(RedisLock lock, RedissonClient redisson, String key, Runnable work) {
        lock.mutex(key).run(Duration.ofSeconds(3), lease -> {
            RLock old = redisson.getLock(key);
            old.lock();
            try {
                work.run();
            } finally {
                old.unlock();
            }
        });
    }

    private Instance onRegistry(Version version, RedisLockType type) {
        LockRegistry<?> registry = registry(version, type);
        return work -> under(registry.obtain(KEY), work);
    }

    private LockRegistryLeaderInitiator candidate(Version version) {
        LockRegistryLeaderInitiator candidate =
                new LockRegistryLeaderInitiator(registry(version, RedisLockType.SPIN_LOCK));
        candidate.setHeartBeatMillis(100);
        candidate.start();
        opened.push(candidate::destroy);
        return candidate;
    }

    private LockRegistry<?> registry(Version version, RedisLockType type) {
        RedisLockRegistry old = new RedisLockRegistry(factory(), "shop");
        old.setRedisLockType(type);
        opened.push(old::destroy);
        return switch (version) {
            case OLD -> old;
            case BOTH -> new FirstDeploy().lockRegistry(ourLock(), old);
            case NEW -> new SecondDeploy().lockRegistry(ourLock());
        };
    }

    private LockProvider provider(Version version) {
        return switch (version) {
            case OLD -> new RedisLockProvider(factory());
            case BOTH -> new FirstDeploy().lockProvider(ourLock(), factory());
            case NEW -> new SecondDeploy().lockProvider(ourLock());
        };
    }

    static class FirstDeploy {
        @Bean
        @Primary
        LockRegistry<?> lockRegistry(RedisLock lock, RedisLockRegistry old) {
            return new IntegrationLockRegistry(lock, old);
        }

        @Bean
        LockProvider lockProvider(RedisLock lock, RedisConnectionFactory factory) {
            return new ShedLockProvider(lock, new RedisLockProvider(factory));
        }
    }

    static class SecondDeploy {
        @Bean
        LockRegistry<?> lockRegistry(RedisLock lock) {
            return new IntegrationLockRegistry(lock);
        }

        @Bean
        LockProvider lockProvider(RedisLock lock) {
            return new ShedLockProvider(lock);
        }
    }

    private static void under(Lock lock, Runnable work) throws InterruptedException {
        lock.lockInterruptibly();
        try {
            work.run();
        } finally {
            lock.unlock();
        }
    }

    private static Instance unlessBusy(Instance instance) {
        return work -> {
            try {
                instance.attempt(work);
            } catch (LockBusyException busy) {
                // It counts as no turn, and the thread tries again.
            }
        };
    }

    private RedisLock ourLock() {
        RedisLock lock = new TokenRedisLock(
                new StringRedisTemplate(factory()), LockSettings.defaults().withAssumeNewRedis(true));
        opened.push(lock);
        return lock;
    }

    private RedisConnectionFactory factory() {
        LettuceConnectionFactory factory = new LettuceConnectionFactory(RedisServer.HOST, server.port());
        factory.start();
        opened.push(factory::destroy);
        return factory;
    }

    private static LockConfiguration terms() {
        return new LockConfiguration(Instant.now(), KEY, ofMinutes(10), ZERO);
    }

    private static List<Double> minutesLeft() {
        return Stream.of("job-lock:default:", "lock:")
                .map(prefix -> (Long) server.call("PTTL", prefix + KEY) / 60_000.0)
                .toList();
    }
}

package io.github.redislock.faults;

import static io.github.redislock.testkit.Conditions.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.spi.ILoggingEvent;
import io.github.redislock.LockHandle;
import io.github.redislock.RedisLock;
import io.github.redislock.strategy.TokenRedisLock;
import io.github.redislock.support.Client;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.Rig;
import io.github.redislock.testkit.RedisServer;
import io.lettuce.core.event.command.CommandListener;
import io.lettuce.core.event.command.CommandStartedEvent;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.data.redis.connection.DefaultStringRedisConnection;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettucePoolingClientConfiguration;
import org.springframework.data.redis.core.StringRedisTemplate;

/** The portable transport on a subclass of Spring's Lettuce factory, which may or may not share one connection. */
class SharedConnectionTest {

    private static final int LOCKS = 200;

    @AutoClose
    final Rig rig = new Rig();

    final RedisServer server = rig.server();
    final AtomicInteger borrowed = new AtomicInteger();

    @Test
    void aSharedConnectionIsUsedWithoutBorrowingItEachTime() {
        assertThat(borrowedForManyLocks(factoryFor(server)::getConnection)).isLessThan(LOCKS);
    }

    @Test
    void aPooledConnectionIsNotUsedOnceItIsBackInThePool() {
        LettuceConnectionFactory pool = new LettuceConnectionFactory(
                new RedisStandaloneConfiguration(RedisServer.HOST, server.port()),
                LettucePoolingClientConfiguration.defaultConfiguration());
        pool.setShareNativeConnection(false);

        assertThat(borrowedForManyLocks(started(pool)::getConnection)).isGreaterThanOrEqualTo(2 * LOCKS);
    }

    @Test
    void aWrappedConnectionIsNotBypassed() {
        RedisConnectionFactory real = factoryFor(server);

        assertThat(borrowedForManyLocks(() -> new DefaultStringRedisConnection(real.getConnection())))
                .isGreaterThanOrEqualTo(2 * LOCKS);
    }

    @Test
    void locksFollowTheFactoryToAnotherServerThoughTheOldConnectionStaysOpen() {
        RedisServer next = rig.server();
        AtomicReference<RedisConnectionFactory> current = new AtomicReference<>(factoryFor(server));
        RedisLock lock = lockThrough(() -> current.get().getConnection());
        LockHandle held = lock.mutex("held").acquireAsync(Rig.LONG).join();

        current.set(factoryFor(next));

        eventually(() -> next.call("EXISTS", "lock:held").equals(1L));
        lock.mutex("new")
                .run(
                        Rig.LONG,
                        lease -> assertThat(next.call("EXISTS", "lock:new")).isEqualTo(1L));
        held.close();
        assertThat(next.call("EXISTS", "lock:held")).isEqualTo(0L);
    }

    @Test
    void locksMoveToANewConnectionToTheSameServer() {
        AtomicReference<RedisConnectionFactory> current = new AtomicReference<>(factoryFor(server));
        RedisLock lock = lockThrough(() -> current.get().getConnection());
        lock.mutex("k").run(Rig.LONG, lease -> {});

        ((LettuceConnectionFactory) current.getAndSet(factoryFor(server))).stop();

        assertThat(borrowedForManyLocks(lock)).isLessThan(LOCKS);
    }

    /** Lettuce can run the application's callbacks under a lock that a sender needs, and those may close a handle. */
    @Test
    void aSenderThatLettuceHoldsUpKeepsNobodyElseFromSending() {
        CompletableFuture<Void> heldUp = new CompletableFuture<>();
        CompletableFuture<Void> letGo = new CompletableFuture<>();
        AtomicReference<Thread> sender = new AtomicReference<>();
        LettuceConnectionFactory real = started(new LettuceConnectionFactory(RedisServer.HOST, server.port()));
        real.getRequiredNativeClient().addListener(new CommandListener() {
            @Override
            public void commandStarted(CommandStartedEvent event) {
                if (Thread.currentThread().equals(sender.get())) {
                    heldUp.complete(null);
                    letGo.join();
                }
            }
        });
        RedisLock lock = lockThrough(real::getConnection);
        LockHandle first = lock.mutex("first").acquireAsync(Rig.LONG).join();
        LockHandle second = lock.mutex("second").acquireAsync(Rig.LONG).join();
        sender.set(new Thread(first::close));
        sender.get().start();
        try {
            assertThat(heldUp).succeedsWithin(Rig.LONG);

            assertThat(CompletableFuture.runAsync(second::closeAsync)).succeedsWithin(Duration.ofSeconds(10));
        } finally {
            letGo.complete(null);
        }
    }

    /** An appender may write to Redis, and would wait there for the very thread that it is on. */
    @Test
    void aWarningThatAReplyCausesIsNotLoggedOnLettucesThread() {
        List<ILoggingEvent> log = rig.log();
        RedisLock lock = lockThrough(factoryFor(server)::getConnection);
        for (int i = 0; i < 20; i++) {
            lock.semaphore("disputed " + i, 3).acquireAsync(Rig.LONG).join();
            lock.semaphore("disputed " + i, 5).acquireAsync(Rig.LONG).join();
        }
        Predicate<ILoggingEvent> dispute = event -> event.getFormattedMessage().contains("'disputed ");

        eventually(() -> log.stream().filter(dispute).count() == 20);

        assertThat(log)
                .filteredOn(dispute)
                .map(ILoggingEvent::getThreadName)
                .allMatch(name -> name.startsWith("redis-lock-"));
    }

    private int borrowedForManyLocks(Supplier<RedisConnection> connections) {
        return borrowedForManyLocks(lockThrough(connections));
    }

    private int borrowedForManyLocks(RedisLock lock) {
        lock.mutex("k").run(Rig.LONG, lease -> {});
        borrowed.set(0);
        for (int i = 0; i < LOCKS; i++) {
            lock.mutex("k").run(Rig.LONG, lease -> {});
        }
        return borrowed.get();
    }

    private RedisLock lockThrough(Supplier<RedisConnection> connections) {
        LettuceConnectionFactory subclass = new LettuceConnectionFactory(RedisServer.HOST, server.port()) {
            @Override
            public RedisConnection getConnection() {
                borrowed.incrementAndGet();
                return connections.get();
            }
        };
        return rig.own(new TokenRedisLock(new StringRedisTemplate(started(subclass)), Rig.DEFAULTS));
    }

    private RedisConnectionFactory factoryFor(RedisServer redis) {
        return rig.template(Client.LETTUCE, Endpoint.at(redis.port())).getRequiredConnectionFactory();
    }

    private LettuceConnectionFactory started(LettuceConnectionFactory factory) {
        factory.afterPropertiesSet();
        rig.own(factory::destroy);
        return factory;
    }
}

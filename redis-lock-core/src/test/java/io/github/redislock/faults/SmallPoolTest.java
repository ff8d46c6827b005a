package io.github.redislock.faults;

import static io.github.redislock.testkit.Threads.inThread;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.Lease;
import io.github.redislock.LockException;
import io.github.redislock.LockHandle;
import io.github.redislock.LockSettings;
import io.github.redislock.RedisLock;
import io.github.redislock.strategy.TokenRedisLock;
import io.github.redislock.support.Rig;
import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.Relay;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.jedis.JedisClientConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;
import redis.clients.jedis.JedisPoolConfig;

/** The portable transport, with few connections to borrow. */
@Tag("thorough")
class SmallPoolTest {

    @AutoClose
    final Rig rig = new Rig();

    /** The subscription keeps one of them. */
    @ParameterizedTest
    @CsvSource({"8, 300", "3, 300", "2, 200", "2, 50"})
    void callsSucceedAndLeasesAreKept(int connections, int roundTrip) throws InterruptedException {
        Relay relay = rig.relay(rig.server());
        relay.delay(ofMillis(roundTrip));
        RedisLock lock = rig.own(new TokenRedisLock(
                pooled(relay, connections), Rig.DEFAULTS.withTransport(LockSettings.Transport.PORTABLE)));
        List<LockHandle> held = IntStream.range(0, 5)
                .mapToObj(number ->
                        lock.mutex("held" + number).acquireAsync(Rig.LONG).join())
                .toList();
        Queue<String> failures = new ConcurrentLinkedQueue<>();
        long start = System.nanoTime();

        IntStream.range(0, 12)
                .mapToObj(caller -> inThread(() -> {
                    Thread.sleep(caller * 37L);
                    for (int turn = 0; Rig.since(start).compareTo(ofSeconds(11)) < 0; turn++) {
                        try {
                            lock.mutex(caller + "-" + turn).run(Duration.ZERO, lease -> {});
                        } catch (LockException e) {
                            failures.add(e.getMessage());
                            Thread.sleep(100);
                        }
                    }
                    return caller;
                }))
                .toList()
                .forEach(CompletableFuture::join);

        assertThat(held).allMatch(Lease::isHeld);
        assertThat(failures).isEmpty();
    }

    private StringRedisTemplate pooled(Relay relay, int connections) {
        JedisPoolConfig pool = new JedisPoolConfig();
        pool.setMaxTotal(connections);
        JedisConnectionFactory factory = new JedisConnectionFactory(
                new RedisStandaloneConfiguration(RedisServer.HOST, relay.port()),
                JedisClientConfiguration.builder().usePooling().poolConfig(pool).build());
        factory.afterPropertiesSet();
        rig.own(factory::stop);
        return new StringRedisTemplate(factory);
    }
}

package io.github.redislock.faults;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Threads.inThread;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.LockHandle;
import io.github.redislock.RedisLock;
import io.github.redislock.strategy.TokenRedisLock;
import io.github.redislock.support.Client;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.Rig;
import io.github.redislock.testkit.RedisServer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.core.RedisOperations;
import org.springframework.data.redis.core.SessionCallback;
import org.springframework.data.redis.core.StringRedisTemplate;

/** What the application does with its own template and pool cannot touch a lock. */
class ApplicationInterferenceTest {

    @AutoClose
    final Rig rig = new Rig();

    final RedisServer server = rig.server();

    @ParameterizedTest
    @EnumSource
    void aPipelineOrMultiDefersNoLockCommand(Client client) {
        StringRedisTemplate template = rig.template(client, Endpoint.at(server.port()));
        template.setEnableTransactionSupport(true);
        RedisLock lock = rig.own(new TokenRedisLock(template, Rig.DEFAULTS));
        template.executePipelined(session(operations -> assertWorks(lock)));
        template.execute(session(operations -> {
            operations.multi();
            assertWorks(lock);
            operations.discard();
        }));
    }

    @Test
    void anExhaustedPoolBlocksNoLockCommand() {
        StringRedisTemplate template = rig.template(Client.JEDIS, Endpoint.at(server.port()));
        JedisConnectionFactory factory = (JedisConnectionFactory) template.getRequiredConnectionFactory();
        int size = factory.getPoolConfig().getMaxTotal();
        for (int i = 0; i < size; i++) {
            inThread(() -> template.opsForList().leftPop("empty", Rig.LONG));
        }
        eventually(() -> server.info("blocked_clients").equals("" + size));
        assertWorks(rig.own(new TokenRedisLock(template, Rig.DEFAULTS)));
    }

    @Test
    void waitingForReplicasDoesNotStallTheApplicationsConnection() {
        StringRedisTemplate template = rig.template(Client.LETTUCE, Endpoint.at(server.port()));
        RedisLock lock = rig.own(
                new TokenRedisLock(template, Rig.DEFAULTS.withReplicaAcks(1).withCommandTimeout(Rig.LONG)));
        CompletableFuture<LockHandle> wait = lock.mutex("k").acquireAsync(Duration.ZERO);
        eventually(() -> server.info("blocked_clients").equals("1"));
        assertThat(template.opsForValue().increment("counter")).isOne();
        assertThat(wait).isNotDone();
    }

    private void assertWorks(RedisLock lock) {
        lock.mutex("k")
                .run(
                        Duration.ZERO,
                        lease -> assertThat(server.call("EXISTS", "lock:k")).isEqualTo(1L));
        assertThat(server.call("EXISTS", "lock:k")).isEqualTo(0L);
    }

    private static SessionCallback<Object> session(Consumer<RedisOperations<?, ?>> work) {
        return new SessionCallback<>() {
            @Override
            public <K, V> @Nullable Object execute(RedisOperations<K, V> operations) {
                work.accept(operations);
                return null;
            }
        };
    }
}

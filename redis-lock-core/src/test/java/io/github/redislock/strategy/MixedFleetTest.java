package io.github.redislock.strategy;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Conditions.throughout;
import static io.github.redislock.testkit.Threads.inParallel;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.Lease;
import io.github.redislock.LockSettings;
import io.github.redislock.RedisLock;
import io.github.redislock.support.AnyKind;
import io.github.redislock.support.Client;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.Occupancy;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.script.RedisScript;

/** Different kinds of client on one key, with an empty prefix. */
class MixedFleetTest {

    private static final RedisScript<Long> PLAIN_RELEASE = RedisScript.of(
            "return redis.call('GET', KEYS[1]) == ARGV[1] and redis.call('DEL', KEYS[1]) or 0", Long.class);

    @AutoClose
    final Rig rig = new Rig();

    final Endpoint endpoint = Endpoint.at(rig.server().port());
    final Occupancy occupancy = new Occupancy();

    @ParameterizedTest
    @EnumSource
    void besideAClientThatSendsTheTimestampCommands(Client client) {
        OlderTimestampClient older = new OlderTimestampClient(rig.template(client, endpoint));
        RedisLock ours = lock(Stack.timestamp(client));
        contend(ours, () -> {
            String deadline = "" + (System.currentTimeMillis() + 30_000);
            eventually(() -> older.lock("k", deadline));
            occupancy.visit();
            older.unlock("k", deadline);
        });
        for (AnyKind kind : AnyKind.values()) {
            kind.of(ours, "k")
                    .renewing(ofMillis(600))
                    .run(
                            Rig.LONG,
                            lease -> throughout(
                                    ofMillis(700), () -> !older.lock("k", "" + (System.currentTimeMillis() + 1000))));
        }
    }

    @ParameterizedTest
    @EnumSource
    void besideAPlainSetNxClient(Stack stack) {
        StringRedisTemplate plain = rig.template(stack.client, endpoint);
        contend(lock(stack), () -> {
            String id = UUID.randomUUID().toString();
            eventually(() -> plain.opsForValue().setIfAbsent("k", id, Rig.LONG));
            occupancy.visit();
            assertThat(plain.execute(PLAIN_RELEASE, List.of("k"), id)).isOne();
        });
    }

    @ParameterizedTest
    @EnumSource
    void tokenBesideTimestamp(Client client) {
        RedisLock token = lock(Stack.token(client));
        RedisLock timestamp = lock(Stack.timestamp(client));
        contend(token, () -> timestamp.mutex("k").run(Rig.LONG, lease -> occupancy.visit()));

        assertThat(timestamp.tryLock("k", "id", 30_000)).isTrue();
        assertThat(token.releaseLock("k", "id")).isTrue();
        assertThat(timestamp.tryLock("k", "crashed", 200)).isTrue();
        assertThat(token.mutex("k").call(ofSeconds(3), Lease::isHeld)).isTrue();
    }

    private void contend(RedisLock ours, Runnable theirVisit) {
        inParallel(6, thread -> {
            for (int i = 0; i < 30; i++) {
                if (thread < 3) {
                    theirVisit.run();
                } else if (thread < 5) {
                    ours.mutex("k").run(Rig.LONG, lease -> occupancy.visit());
                } else {
                    eventually(() -> ours.tryLock("k", "id", 30_000));
                    occupancy.visit();
                    assertThat(ours.releaseLock("k", "id")).isTrue();
                }
            }
        });
        assertThat(occupancy.most()).isOne();
        assertThat(occupancy.visits()).isEqualTo(180);
    }

    private RedisLock lock(Stack stack) {
        return rig.lock(stack, endpoint, LockSettings.defaults().withKeyPrefix(""));
    }
}

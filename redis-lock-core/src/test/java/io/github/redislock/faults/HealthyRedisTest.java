package io.github.redislock.faults;

import static io.github.redislock.testkit.Conditions.throughout;
import static io.github.redislock.testkit.Threads.inThread;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.redislock.LockHandle;
import io.github.redislock.LockSettings;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.RedisLock;
import io.github.redislock.support.Client;
import io.github.redislock.support.Contest;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.Relay;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A Redis that forgets nothing, on default settings. Nothing here may cost a lease. */
class HealthyRedisTest {

    @AutoClose
    final Rig rig = new Rig();

    final RedisServer server = rig.server();
    final Relay relay = rig.relay(server);

    @ParameterizedTest
    @EnumSource
    @Tag("thorough")
    void aContendedKeyLosesNoLeaseToABlockedServerOrToSlowRoundTrips(Stack stack) {
        RedisLock near = process(stack, relay.port());
        try (Contest contest =
                new Contest("hot", ofMillis(10), near, process(stack, relay.port()), process(stack, relay.port()))) {
            for (int pause = 0; pause < 3; pause++) {
                contest.awaitGrants(20);
                server.pause();
                throughout(ofSeconds(1), () -> contest.losses() == 0);
                server.resume();
            }
            relay.delay(ofMillis(300));
            contest.awaitGrants(8);
            relay.delay(Duration.ZERO);
            contest.awaitGrants(100);
            assertThat(contest.losses()).isZero();
        }
    }

    @ParameterizedTest
    @EnumSource
    @Tag("thorough")
    void aBackgroundCheckLeavesAKeyThatOtherCodeExtendedAlone(Client client) throws Exception {
        RedisLock lock = process(Stack.token(client), server.port());
        lock.tryLock("named", "id", 8000);
        lock.mutex("minimum").holdingAtLeast(ofSeconds(8)).run(Rig.LONG, lease -> {});
        LockHandle fixed = lock.mutex("fixed").expiringAfter(ofSeconds(20)).acquire(Rig.LONG);
        List<String> keys = List.of("lock:named", "lock:minimum", "lock:fixed");

        keys.forEach(key -> server.call("PEXPIRE", key, 60_000));

        throughout(ofSeconds(6), () -> keys.stream().allMatch(key -> (Long) server.call("PTTL", key) > 30_000));
        server.call("DEL", "lock:fixed");
        assertThat(Rig.lossOf(fixed)).as("the checks go on").succeedsWithin(ofSeconds(6));
    }

    @Test
    void disconnectingAfterClosingReturnsThoughAReleaseIsPending() {
        RedisLock lock = rig.lock(Stack.TOKEN_JEDIS, relay.port());
        lock.tryLock("k", "id", 60_000);
        relay.refuse();
        assertThatThrownBy(() -> lock.releaseLock("k", "id")).isInstanceOf(LockUnavailableException.class);
        lock.close();

        assertThat(inThread(() -> {
                    lock.admin().disconnect();
                    return lock;
                }))
                .succeedsWithin(ofSeconds(10));
    }

    private RedisLock process(Stack stack, int port) {
        return rig.lock(stack, Endpoint.at(port), LockSettings.defaults());
    }
}

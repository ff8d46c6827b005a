package io.github.redislock.faults;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Threads.inParallel;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.RedisLock;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.ServerGroup;
import java.util.List;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;

/** On a server that can evict, the copies of expired locks go although no further lock is taken. */
class LedgerSweepTest {

    private static final String[] EVICTING = {"maxmemory 200mb", "maxmemory-policy volatile-lru"};
    private static final String COUNT = "local n = 0 for _, key in ipairs(redis.call('KEYS', '*}e')) do "
            + "n = n + redis.call('ZLEXCOUNT', key, '[lock:', '(lock;') end return n";

    @AutoClose
    final Rig rig = new Rig();

    /** Several heartbeats have to share the work, and the live copies lie between the others. */
    @Test
    @Tag("thorough")
    void onOneServerWhoeverTookThem() {
        RedisServer server = rig.server(EVICTING);
        RedisLock idle = rig.lock(Stack.TOKEN_JEDIS, Endpoint.at(server.port()), Rig.DEFAULTS);
        try (RedisLock taker = rig.lock(Stack.TOKEN_LETTUCE, Endpoint.at(server.port()), Rig.DEFAULTS)) {
            take(taker, 9000, List.of(server));
        }

        assertOnlyTheLiveStay(idle, 9000, List.of(server));
    }

    @Test
    @Tag("thorough")
    void onAClusterWhoeverTookThem() {
        ServerGroup group = rig.own(ServerGroup.cluster(2, false, EVICTING));
        RedisLock idle = rig.lock(Stack.TOKEN_JEDIS, Endpoint.cluster(group), Rig.DEFAULTS);
        try (RedisLock taker = rig.lock(Stack.TIMESTAMP_LETTUCE, Endpoint.cluster(group), Rig.DEFAULTS)) {
            take(taker, 3000, group.servers());
        }

        assertOnlyTheLiveStay(idle, 3000, group.servers());
    }

    @Test
    void inASlotThatHasMovedWhileTheirTakerLives() {
        ServerGroup group = rig.own(ServerGroup.cluster(2, false, EVICTING));
        RedisLock taker = rig.lock(Stack.TOKEN_JEDIS, Endpoint.cluster(group), Rig.DEFAULTS);
        List<RedisServer> servers = group.servers();
        int slot = ClusterSlotHashUtil.calculateSlot("b");
        IntStream.range(0, 50).forEach(key -> taker.tryLock("{b}" + key, "id", 1000));
        assertThat(copies(servers)).isPositive();

        group.moveSlot(
                slot,
                servers.get(0),
                servers.get(1),
                () -> eventually(() -> servers.get(0)
                        .call("EVAL", "return #redis.call('KEYS', 'lock:{b}*')", 0)
                        .equals(0L)));

        eventually(() -> copies(servers) == 0);
    }

    @Test
    @Tag("thorough")
    void behindAProxyWhileTheirTakerLives() {
        List<RedisServer> servers = List.of(rig.server(EVICTING), rig.server(EVICTING));
        RedisLock taker = rig.lock(
                Stack.TOKEN_LETTUCE,
                Endpoint.at(rig.proxy(servers.toArray(RedisServer[]::new)).port()),
                Rig.DEFAULTS);
        take(taker, 300, servers);

        assertOnlyTheLiveStay(taker, 300, servers);
    }

    /** Every third outlasts the test. */
    private static void take(RedisLock lock, int count, List<RedisServer> servers) {
        inParallel(30, thread -> {
            for (int key = thread; key < count; key += 30) {
                assertThat(lock.tryLock("k" + key, "id", key % 3 == 0 ? 600_000 : 8000))
                        .isTrue();
            }
        });
        assertThat(copies(servers)).isGreaterThan(count / 2);
    }

    private static void assertOnlyTheLiveStay(RedisLock lock, int count, List<RedisServer> servers) {
        Awaitility.await().atMost(ofMinutes(1)).pollInterval(ofMillis(500)).until(() -> copies(servers) <= count / 3);

        assertThat(copies(servers)).isEqualTo(count / 3);
        assertThat(lock.tryLock("k0", "rival", 1000)).isFalse();
    }

    private static long copies(List<RedisServer> servers) {
        return servers.stream()
                .mapToLong(server -> (Long) server.call("EVAL", COUNT, 0))
                .sum();
    }
}

package io.github.redislock.faults;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Conditions.throughout;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.redislock.LockBusyException;
import io.github.redislock.LockHandle;
import io.github.redislock.LockSettings;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.Lockable;
import io.github.redislock.RedisLock;
import io.github.redislock.support.Client;
import io.github.redislock.support.Contest;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.EveryLock;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.ServerGroup;
import java.time.Duration;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;
import org.springframework.util.function.SingletonSupplier;

/** Slots move between the primaries of a real Cluster, and take each one's recovery record and ledger with them. */
class ReshardingTest {

    /** The first slot of the second of three shards. */
    private static final int SECOND_SHARD = 5461;

    private static final LockSettings RARE_RENEWALS = LockSettings.defaults().withLease(ofSeconds(60));

    @AutoClose
    final Rig rig = new Rig();

    /** Redis's own tools move a primary's slots from the lowest up, one straight after another. */
    @ParameterizedTest
    @CsvSource({"TOKEN_LETTUCE, noeviction, 0", "TIMESTAMP_JEDIS, volatile-lru, 1", "TOKEN_JEDIS, allkeys-lru, 0"})
    @Tag("thorough")
    void locksWorkAndAreKeptWhileAPrimaryGivesItsSlotsAway(Stack stack, String policy, int shard) {
        ServerGroup group = rig.own(ServerGroup.cluster(3, false, "maxmemory 100mb", "maxmemory-policy " + policy));
        LockSettings settings = Rig.QUICK.withLease(ofSeconds(3));
        RedisLock holder = rig.lock(stack, Endpoint.cluster(group), settings);
        RedisLock rival = rig.lock(stack, Endpoint.cluster(group), settings);
        awaitEveryShard(holder);
        EveryLock locks = new EveryLock(holder);
        int next = shard * SECOND_SHARD;
        long start = System.nanoTime();

        try (Contest contest = new Contest(keyOn(shard), ofMillis(5), holder, rival)) {
            while (Rig.since(start).compareTo(settings.lease().multipliedBy(2)) < 0 && next % SECOND_SHARD < 4000) {
                group.moveSlot(
                        next++,
                        group.servers().get(shard),
                        group.servers().get(1 - shard),
                        () -> throughout(ofMillis(10), locks::allHeld));
            }
            assertThat(contest.losses()).isZero();
            // With the next slot still on its way.
            group.moveSlot(
                    next, group.servers().get(shard), group.servers().get(1 - shard), () -> contest.awaitGrants(5));
        }

        locks.assertKeptFrom(rival);
        locks.assertReleasesTo(rival);
    }

    /** The promoted replica has neither the keys nor any sign that they were on their way. */
    @ParameterizedTest
    @CsvSource({"TOKEN_LETTUCE, true", "TIMESTAMP_JEDIS, false"})
    void aSourceThatFailsOverAfterItsKeysHaveMigratedKeepsOneHolder(Stack stack, boolean finished) {
        ServerGroup group = rig.own(ServerGroup.cluster(3, true));
        RedisLock holder = rig.lock(stack, Endpoint.cluster(group), Rig.ENDLESS_GRACE);
        RedisLock rival = rig.lock(stack, Endpoint.cluster(group), Rig.ENDLESS_GRACE);
        EveryLock locks = new EveryLock(holder, "{" + keyIn("", 100) + "}");
        RedisServer source = group.servers().get(0);
        RedisServer target = group.servers().get(1);
        RedisServer successor = group.servers().get(3);
        Object targetId = target.call("CLUSTER", "MYID");
        target.call("CLUSTER", "SETSLOT", 100, "IMPORTING", source.call("CLUSTER", "MYID"));
        source.call("CLUSTER", "SETSLOT", 100, "MIGRATING", targetId);
        source.migrateSlot(100, target);

        successor.call("CLUSTER", "FAILOVER");
        eventually(() -> successor.info("role").equals("master"));
        if (finished) {
            eventually(() -> target.call("CLUSTER", "NODES")
                    .toString()
                    .lines()
                    .anyMatch(line -> line.contains(":" + successor.port() + "@") && line.contains(" master")));
            target.call("CLUSTER", "SETSLOT", 100, "NODE", targetId);
        } else if (successor.call("CLUSTER", "NODES").toString().contains("[100->")) {
            successor.call(
                    "CLUSTER", "SETSLOT", 100,
                    "STABLE"); // Valkey does tell its replicas, so there it is still on its way.
        }

        locks.assertKeptFrom(rival);
        locks.assertReleasesTo(rival);
    }

    @Test
    void aMigrationThatIsGivenUpHalfwayKeepsOneHolder() {
        ServerGroup group = rig.own(ServerGroup.cluster(3, false));
        RedisLock rival = rig.lock(Stack.TOKEN_JEDIS, Endpoint.cluster(group), Rig.ENDLESS_GRACE);
        String tag = "{" + keyIn("", 100) + "}";
        EveryLock locks = new EveryLock(rig.lock(Stack.TOKEN_LETTUCE, Endpoint.cluster(group), Rig.ENDLESS_GRACE), tag);
        RedisServer source = group.servers().get(0);
        RedisServer target = group.servers().get(1);
        target.call("CLUSTER", "SETSLOT", 100, "IMPORTING", source.call("CLUSTER", "MYID"));
        source.call("CLUSTER", "SETSLOT", 100, "MIGRATING", target.call("CLUSTER", "MYID"));
        source.migrateSlot(100, target);
        throughout(ofSeconds(1), () -> !Rig.takes(rival, tag + "free"));

        source.call("CLUSTER", "SETSLOT", 100, "STABLE");

        locks.assertKeptFrom(rival);
    }

    @ParameterizedTest
    @EnumSource(names = {"DIRECT", "PORTABLE"})
    @Tag("thorough")
    void aPrimaryGoesOnWhileTheSlotOfItsRecordIsStuckHalfway(LockSettings.Transport transport) {
        ServerGroup group = rig.own(ServerGroup.cluster(3, false));
        LockSettings settings = Rig.ENDLESS_GRACE.withLease(ofSeconds(5)).withTransport(transport);
        RedisLock holder = rig.lock(Stack.TOKEN_LETTUCE, Endpoint.cluster(group), settings);
        RedisLock rival = rig.lock(Stack.TOKEN_JEDIS, Endpoint.cluster(group), settings);
        EveryLock locks = new EveryLock(holder, "{" + keyIn("", 100) + "}");
        RedisServer source = group.servers().get(0);

        group.moveSlot(0, source, group.servers().get(1), () -> {
            source.migrateSlot(0, group.servers().get(1));
            throughout(ofSeconds(6), locks::allHeld);
            locks.assertKeptFrom(rival);
        });

        locks.assertKeptFrom(rival);
    }

    @Test
    void aNewPrimaryTakesLocksOverByRollCall() {
        ServerGroup group = rig.own(ServerGroup.cluster(3, false));
        RedisLock rival = rig.lock(Stack.TOKEN_JEDIS, Endpoint.cluster(group), Rig.ENDLESS_GRACE);
        EveryLock locks = new EveryLock(
                rig.lock(Stack.TOKEN_LETTUCE, Endpoint.cluster(group), Rig.ENDLESS_GRACE), "{" + keyIn("", 100) + "}");
        RedisServer added = rig.server("cluster-enabled yes");
        group.servers().forEach(node -> added.call("CLUSTER", "MEET", RedisServer.HOST, node.port()));
        String id = added.call("CLUSTER", "MYID").toString();
        eventually(() -> added.call("CLUSTER", "INFO").toString().contains("cluster_state:ok")
                && group.servers().stream()
                        .allMatch(
                                node -> node.call("CLUSTER", "NODES").toString().contains(id)));

        group.moveSlot(100, group.servers().get(0), added, () -> {});

        locks.assertKeptFrom(rival);
        locks.assertReleasesTo(rival);
    }

    /** The lock is in the ledger alone, so there is no key of its own to move. */
    @ParameterizedTest
    @EnumSource
    @Tag("thorough")
    void anEvictedLockMovesWithItsSlot(Stack stack) {
        ServerGroup group = rig.own(ServerGroup.cluster(
                3,
                false,
                "maxmemory 100mb",
                "maxmemory-policy " + (stack.client == Client.JEDIS ? "volatile-lru" : "allkeys-lru")));
        RedisLock holder = rig.lock(stack, Endpoint.cluster(group), RARE_RENEWALS);
        RedisLock rival = rig.lock(stack, Endpoint.cluster(group), RARE_RENEWALS);
        String tag = "{" + keyIn("", 100) + "}";
        EveryLock locks = new EveryLock(holder, tag);
        evict(group.servers().get(0), "redis.call('PTTL', key) >= 0");

        group.moveSlot(100, group.servers().get(0), group.servers().get(1), () -> {});

        locks.assertKeptFrom(rival);
        locks.assertReleasesTo(rival);
    }

    @Test
    void aLockThatLeftAndCameBackIsFreedByItsRelease() throws InterruptedException {
        ServerGroup group = rig.own(ServerGroup.cluster(3, false, "maxmemory 100mb", "maxmemory-policy allkeys-lru"));
        RedisLock lock = rig.lock(Stack.TOKEN_LETTUCE, Endpoint.cluster(group), RARE_RENEWALS);
        awaitEveryShard(lock);
        Lockable mutex = lock.mutex(keyIn("lock:", 100)).expiringAfter(ofSeconds(40));
        LockHandle held = mutex.acquire(Rig.LONG);

        group.moveSlot(100, group.servers().get(0), group.servers().get(1), () -> {});
        held.extend(ofSeconds(50));
        group.moveSlot(100, group.servers().get(1), group.servers().get(0), () -> {});
        held.close();

        assertThat(mutex.tryAcquire()).isPresent();
    }

    /** The lock is in its server's ledger alone. That leaves the first primary, and takes the place of the second one's. */
    @ParameterizedTest
    @CsvSource({"TOKEN_LETTUCE, 0, false", "TIMESTAMP_JEDIS, 1, false", "TOKEN_JEDIS, 0, true", "TOKEN_LETTUCE, 1, true"
    })
    @Tag("thorough")
    void anEvictedLockIsKeptWhenItsServersLedgerMoves(Stack stack, int shard, boolean newcomer)
            throws InterruptedException {
        ServerGroup group = rig.own(ServerGroup.cluster(
                3,
                false,
                "maxmemory 100mb",
                "maxmemory-policy allkeys-lfu",
                "lfu-log-factor 0",
                "maxmemory-samples 64"));
        LockSettings settings = LockSettings.defaults().withLease(ofSeconds(newcomer ? 2 : 6));
        RedisLock holder = rig.lock(stack, Endpoint.cluster(group), settings);
        awaitEveryShard(holder);
        Supplier<RedisLock> start = () -> rig.newcomer(stack, Endpoint.cluster(group), settings);
        Supplier<RedisLock> rival = newcomer ? start : SingletonSupplier.of(start.get());
        RedisServer full = group.servers().get(shard);
        full.call("SETRANGE", keyIn("", shard * SECOND_SHARD + 1), 110_000_000, "more than fits");
        eventually(() -> !full.info("evicted_keys").equals("0"));
        if (!newcomer) {
            // On a new connection the rival reads the count of evictions, which then does not rise before the move.
            full.call("CLIENT", "KILL", "TYPE", "normal");
            awaitEveryShard(rival.get());
        }
        LockHandle held = holder.mutex(keyOn(shard)).acquire(Rig.LONG);
        evict(
                full,
                "key == 'lock:" + held.key()
                        + "' or key:find('}e$') and redis.call('ZCARD', key) == 1 and redis.call('ZRANGE', key, 0, 0)[1]:find('^lock:')");

        group.moveSlot(0, group.servers().get(0), group.servers().get(1), () -> {});

        RedisLock other = rival.get();
        other.mutex(keyIn("lock:", 0)).run(Rig.LONG, lease -> {}); // Makes it ask for the topology at once.
        eventually(() -> {
            Throwable refusal = catchThrowable(() -> other.mutex(held.key()).acquire(Duration.ZERO));
            assertThat(refusal).isInstanceOfAny(LockBusyException.class, LockUnavailableException.class);
            return refusal instanceof LockBusyException;
        });
        held.close();
    }

    private static void evict(RedisServer server, String condition) {
        String script = "local n = 0 for _, key in ipairs(redis.call('KEYS', '*')) do if " + condition
                + " then n = n + redis.call('DEL', key) end end return n";
        assertThat((Long) server.call("EVAL", script, 0)).isGreaterThan(1);
    }

    private static void awaitEveryShard(RedisLock lock) {
        IntStream.range(0, 3)
                .forEach(shard ->
                        lock.mutex(keyIn("lock:", shard * SECOND_SHARD + 5000)).run(Rig.LONG, lease -> {}));
    }

    /** Returns a key in a slot that stays with this shard. */
    private static String keyOn(int shard) {
        return keyIn("lock:", shard * SECOND_SHARD + 5100);
    }

    private static String keyIn(String prefix, int slot) {
        return IntStream.iterate(0, number -> number + 1)
                .mapToObj(Integer::toString)
                .filter(key -> ClusterSlotHashUtil.calculateSlot(prefix + key) == slot)
                .findFirst()
                .orElseThrow();
    }
}

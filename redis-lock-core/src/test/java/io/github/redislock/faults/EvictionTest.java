package io.github.redislock.faults;

import static io.github.redislock.testkit.Conditions.eventually;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.Lease;
import io.github.redislock.LockSettings;
import io.github.redislock.RedisLock;
import io.github.redislock.support.Client;
import io.github.redislock.support.Contest;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.EveryLock;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.RedisProxy;
import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.Relay;
import io.github.redislock.testkit.ServerGroup;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** A server that is also a full cache. */
class EvictionTest {

    private static final String FILL =
            "for i = 1, ARGV[2] do redis.call('SET', ARGV[1] .. i, string.rep('x', 500)) end";

    @AutoClose
    final Rig rig = new Rig();

    @ParameterizedTest
    @CsvSource({
        "TOKEN_LETTUCE, volatile-lru", "TIMESTAMP_JEDIS, volatile-lru", "TOKEN_JEDIS, volatile-ttl",
        "TIMESTAMP_LETTUCE, volatile-lfu", "TOKEN_LETTUCE, volatile-random", "TOKEN_JEDIS, allkeys-lru",
        "TOKEN_LETTUCE, allkeys-lfu", "TIMESTAMP_JEDIS, allkeys-lfu", "TIMESTAMP_LETTUCE, allkeys-random"
    })
    @Tag("thorough")
    void aFullCacheKeepsOneHolder(Stack stack, String policy) {
        RedisServer server = rig.server("maxmemory 6mb", "maxmemory-policy " + policy);
        RedisLock holder = rig.lock(stack, Endpoint.at(server.port()), LockSettings.defaults());
        RedisLock rival = rig.lock(stack, Endpoint.at(server.port()), LockSettings.defaults());
        EveryLock locks = new EveryLock(holder);
        AtomicInteger round = new AtomicInteger();
        AtomicBoolean refused = new AtomicBoolean();
        Runnable fill = () -> {
            try {
                server.call("EVAL", FILL, 0, round.incrementAndGet() + ":", 50);
            } catch (IllegalStateException refusal) {
                assertThat(refusal).hasMessageContaining("OOM");
                refused.set(true);
            }
        };
        while (server.info("evicted_keys").equals("0") && !refused.get()) {
            fill.run();
        }

        try (Contest contest = new Contest("hot", ofMillis(20), holder, rival)) {
            CompletableFuture<Void> granted =
                    CompletableFuture.runAsync(() -> contest.awaitGrants(100), task -> new Thread(task).start());
            eventually(() -> {
                fill.run();
                return granted.isDone();
            });
            granted.join();
        }

        locks.assertKeptFrom(rival);
        locks.assertReleasesTo(rival);
    }

    /** Deleting each key in turn stands for every order in which a policy could evict them. */
    @ParameterizedTest
    @EnumSource
    void aLockSurvivesTheLossOfAnyOfItsKeys(Stack stack) {
        RedisServer server = evicting();
        RedisLock rival = rig.lock(stack, Endpoint.at(server.port()), LockSettings.defaults());
        EveryLock locks = new EveryLock(rig.lock(stack, Endpoint.at(server.port()), LockSettings.defaults()));

        for (String pattern : List.of("lock:[^\\255]*", "*}r*", "*}s*", "*}[rs]*", "*")) {
            evictExpiring(server, pattern);
            locks.assertKeptFrom(rival);
        }

        evictExpiring(server, "*");
        locks.assertReleasesTo(rival);
    }

    @ParameterizedTest
    @EnumSource
    void aProcessThatConnectsWhileEveryExpiringKeyIsEvictedAtOnceFindsTheSameLedger(Stack stack) {
        RedisServer server = evicting();
        EveryLock locks = new EveryLock(rig.lock(stack, Endpoint.at(server.port()), LockSettings.defaults()));

        server.call("CONFIG", "SET", "maxmemory", 1);

        RedisLock rival = rig.newcomer(stack, Endpoint.at(server.port()), LockSettings.defaults());
        locks.assertKeptFrom(rival);
        locks.assertReleasesTo(rival);
    }

    @ParameterizedTest
    @EnumSource
    void theEvictionOfTheLedgerItselfIsTreatedAsARestart(Stack stack) {
        RedisServer server = rig.server("maxmemory 100mb", "maxmemory-policy allkeys-random");
        RedisLock rival = rig.lock(stack, server.port());
        EveryLock locks = new EveryLock(rig.lock(stack, server.port()));

        server.call("CONFIG", "SET", "maxmemory", 1);
        server.call("CONFIG", "SET", "maxmemory", "100mb");

        locks.assertKeptFrom(rival);
    }

    /** A flush would keep the epoch, and pause nothing. */
    @ParameterizedTest
    @EnumSource
    void anEvictionWhileAProcessConnectsIsNotTakenForAFlush(Client client) {
        RedisServer server = rig.server("maxmemory 100mb", "maxmemory-policy allkeys-random");
        RedisProxy proxy = rig.proxy(server);
        Relay relay = rig.own(new Relay(proxy.port()));
        RedisLock lock = rig.lock(Stack.token(client), relay.port());
        String before = epoch(server);
        AtomicBoolean evicted = new AtomicBoolean();
        proxy.rewrite((command, reply) -> {
            if (command.toString().contains("uptime_in_seconds") && !evicted.get()) {
                server.call("CONFIG", "SET", "maxmemory", 1);
                server.call("CONFIG", "SET", "maxmemory", "100mb");
                evicted.set(true);
            }
            return reply;
        });

        relay.cut();
        lock.mutex("k").run(Rig.LONG, lease -> {});

        assertThat(evicted).isTrue();
        assertThat(epoch(server)).isNotEmpty().isNotEqualTo(before);
    }

    private static String epoch(RedisServer server) {
        return server.call("EVAL", "return redis.call('HGET', redis.call('KEYS', '*}c')[1] or '', 'epoch') or ''", 0)
                .toString();
    }

    @ParameterizedTest
    @EnumSource
    void soIsItsEvictionTogetherWithOnlyTheSideRecords(Stack stack) {
        RedisServer server = rig.server("maxmemory 100mb", "maxmemory-policy allkeys-random");
        RedisLock rival = rig.lock(stack, server.port());
        EveryLock locks = new EveryLock(rig.lock(stack, server.port()));

        server.call(
                "EVAL",
                "return redis.call('DEL', redis.call('KEYS', '*}e')[1], unpack(redis.call('KEYS', '*}r*')))",
                0);

        locks.assertKeptFrom(rival);
        locks.assertReleasesTo(rival);
    }

    @ParameterizedTest
    @EnumSource
    void aPolicyThatIsSetLaterIsNoticed(Client client) {
        RedisServer server = rig.server();
        RedisLock rival = rig.lock(Stack.token(client), server.port());
        EveryLock locks = new EveryLock(rig.lock(Stack.token(client), server.port()));
        assertThat(ledgerSize(server)).isZero();

        server.call("CONFIG", "SET", "maxmemory-policy", "volatile-lru");
        server.call("CONFIG", "SET", "maxmemory", "100mb");

        eventually(ofSeconds(3), () -> ledgerSize(server) == 15); // Fourteen keys and shares, and the epoch.
        eventually(ofSeconds(3), () -> rival.mutex("own").call(Rig.LONG, lease -> ledgerSize(server) == 16));
        evictExpiring(server, "*");
        locks.assertKeptFrom(rival);
    }

    @ParameterizedTest
    @EnumSource
    void aClusterKeepsLedgersToo(Client client) {
        ServerGroup group = rig.own(ServerGroup.cluster(3, false, "maxmemory 100mb", "maxmemory-policy volatile-lru"));
        RedisLock rival = rig.lock(Stack.token(client), Endpoint.cluster(group), LockSettings.defaults());
        EveryLock locks =
                new EveryLock(rig.lock(Stack.token(client), Endpoint.cluster(group), LockSettings.defaults()));

        group.servers().forEach(server -> evictExpiring(server, "*"));

        locks.assertKeptFrom(rival);
        locks.assertReleasesTo(rival);
    }

    @Test
    void theLedgerKeepsNeitherReleasedNorExpiredLocksNorForcedOnes() {
        RedisServer server = evicting();
        RedisLock lock = rig.lock(Stack.TOKEN_JEDIS, server.port());
        IntStream.range(0, 20).forEach(key -> lock.tryLock("abandoned " + key, "id", 200));
        lock.tryLock("forced", "id", 60_000);
        assertThat(Rig.admin(lock).forceRelease("forced")).isTrue();

        eventually(() -> lock.mutex("k").call(Rig.LONG, Lease::isHeld) && ledgerSize(server) == 1);
    }

    @Test
    void aFlushPausesNothing() {
        RedisServer server = evicting();
        RedisLock lock = rig.lock(Stack.TOKEN_JEDIS, Endpoint.at(server.port()), LockSettings.defaults());

        server.call("FLUSHALL");

        assertThat(lock.tryLock("k", "id", 1000)).isTrue();
    }

    private RedisServer evicting() {
        return rig.server("maxmemory 100mb", "maxmemory-policy volatile-lru");
    }

    private static long ledgerSize(RedisServer server) {
        return (Long) server.call(
                "EVAL", "local key = redis.call('KEYS', '*}e')[1] return key and redis.call('ZCARD', key) or 0", 0);
    }

    /** The pattern is a Lua literal, since it may need a byte that is not text. */
    private static void evictExpiring(RedisServer server, String pattern) {
        String script = "local n = 0 for _, key in ipairs(redis.call('KEYS', '" + pattern + "')) do "
                + "if redis.call('PTTL', key) >= 0 then n = n + redis.call('DEL', key) end end return n";
        assertThat((Long) server.call("EVAL", script, 0)).isPositive();
    }
}

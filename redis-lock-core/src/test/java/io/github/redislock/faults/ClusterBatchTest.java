package io.github.redislock.faults;

import static io.github.redislock.testkit.Conditions.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.springframework.data.redis.core.script.DigestUtils.sha1DigestAsHex;

import io.github.redislock.LockHandle;
import io.github.redislock.LockSettings;
import io.github.redislock.RedisLock;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.RedisProxy;
import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.ServerGroup;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;

/** Locks in different slots of one Cluster node share a script. */
class ClusterBatchTest {
    private static final List<String> KEYS =
            IntStream.range(0, 1000).mapToObj(number -> "k" + number).toList();

    @AutoClose
    final Rig rig = new Rig();

    @ParameterizedTest
    @CsvSource({
        "TOKEN_LETTUCE, DIRECT, noeviction",
        "TIMESTAMP_JEDIS, DIRECT, volatile-lru",
        "TOKEN_JEDIS, PORTABLE, allkeys-lru"
    })
    void locksThatAreDueTogetherNeedFewScripts(Stack stack, LockSettings.Transport transport, String policy) {
        ServerGroup group = rig.own(ServerGroup.cluster(1, false, "maxmemory 100mb", "maxmemory-policy " + policy));
        RedisServer node = group.servers().get(0);
        RedisLock lock = rig.lock(stack, Endpoint.cluster(group), Rig.DEFAULTS.withTransport(transport));
        long before = node.scriptCalls();

        List<LockHandle> held = together(node, KEYS, key -> lock.mutex(key).acquireAsync(Rig.LONG));

        assertThat(node.scriptCalls() - before).isLessThan(KEYS.size() / 4);
        assertThat(held)
                .allMatch(handle -> node.call("EXISTS", "lock:" + handle.key()).equals(1L));
    }

    /** A copy in the ledger of another slot would stay behind when the lock's own slot moves. */
    @Test
    @Tag("thorough")
    void eachLockIsCopiedToTheLedgerOfItsOwnSlot() {
        ServerGroup group = rig.own(ServerGroup.cluster(1, false, "maxmemory 100mb", "maxmemory-policy volatile-lru"));
        RedisServer node = group.servers().get(0);
        RedisLock lock = rig.lock(Stack.TOKEN_LETTUCE, Endpoint.cluster(group), Rig.DEFAULTS);
        RedisLock rival = rig.lock(Stack.TOKEN_JEDIS, Endpoint.cluster(group), Rig.DEFAULTS);
        together(node, KEYS, key -> lock.mutex(key).acquireAsync(Rig.LONG));

        KEYS.forEach(key -> node.call("DEL", "lock:" + key));

        assertThat(KEYS).noneMatch(key -> rival.tryLock(key, "rival", 1000));
    }

    /** Inside a script, a key that has migrated looks like one that is gone. */
    @ParameterizedTest
    @CsvSource({"TOKEN_LETTUCE, noeviction", "TIMESTAMP_JEDIS, noeviction", "TOKEN_JEDIS, volatile-lru"})
    void aSlotThatIsOnItsWayHoldsUpOnlyItsOwnLockAndCostsItNothing(Stack stack, String policy) {
        ServerGroup group = rig.own(ServerGroup.cluster(2, false, "maxmemory 100mb", "maxmemory-policy " + policy));
        RedisServer source = group.servers().get(0);
        RedisServer target = group.servers().get(1);
        RedisLock lock = rig.lock(stack, Endpoint.cluster(group), Rig.DEFAULTS.withCommandTimeout(Rig.LONG));
        List<String> keys = KEYS.stream()
                .filter(key -> slotOf(key) > 0 && slotOf(key) < 8192)
                .limit(20)
                .toList();
        List<LockHandle> held = together(source, keys, key -> lock.mutex(key).acquireAsync(Rig.LONG));
        int slot = slotOf(keys.get(10));
        CompletableFuture<?>[] releases = new CompletableFuture<?>[keys.size()];

        group.moveSlot(slot, source, target, () -> {
            source.migrateSlot(slot, target);
            source.call("CLIENT", "PAUSE", 100);
            IntStream.range(0, releases.length)
                    .forEach(at -> releases[at] = held.get(at).closeAsync());
            IntStream.range(0, releases.length)
                    .filter(at -> slotOf(keys.get(at)) != slot)
                    .forEach(at -> assertThat(releases[at]).succeedsWithin(Rig.LONG));
        });

        assertThat(releases[10]).succeedsWithin(Rig.LONG);
        eventually(() -> Rig.takes(lock, keys.get(10)));
    }

    /** A {@code #!lua} line makes Redis 7 refuse keys in other slots, as some managed services always do. */
    @Test
    void aServerThatKeepsAScriptToOneSlotGetsOneForEach() {
        ServerGroup group = rig.own(ServerGroup.cluster(1, false));
        RedisServer node = group.servers().get(0);
        assumeFalse(node.info("redis_version").startsWith("6."));
        RedisProxy proxy = rig.proxy(node);
        Map<String, String> strictDigests = new ConcurrentHashMap<>();
        proxy.alter(command -> {
            List<String> sent = new ArrayList<>(command);
            if (command.get(0).equals("EVAL")) {
                sent.set(1, "#!lua\n" + command.get(1));
                strictDigests.put(sha1DigestAsHex(command.get(1)), sha1DigestAsHex(sent.get(1)));
            } else if (command.get(0).equals("EVALSHA")) {
                sent.set(1, strictDigests.getOrDefault(command.get(1), command.get(1)));
            }
            return sent;
        });
        Endpoint endpoint =
                new Endpoint(Endpoint.cluster(group).configuration(), null, false, Map.of(node.port(), proxy.port()));
        RedisLock lock = rig.lock(Stack.TOKEN_LETTUCE, endpoint, Rig.DEFAULTS);

        List<LockHandle> held =
                together(node, KEYS.subList(0, 100), key -> lock.mutex(key).acquireAsync(Rig.LONG));
        together(node, held, LockHandle::closeAsync);

        assertThat(node.info("cmdstat_exists")).doesNotContain("rejected_calls=0");
        assertThat(held)
                .allMatch(handle -> node.call("EXISTS", "lock:" + handle.key()).equals(0L));
    }

    /** It puts keys in the wrong slot when it loads such a script's writes from its append-only file. */
    @Test
    void valkeyNineZeroGetsAScriptForEachSlot() {
        ServerGroup group = rig.own(ServerGroup.cluster(1, false));
        RedisServer node = group.servers().get(0);
        RedisProxy proxy = rig.proxy(node);
        proxy.rewrite((command, reply) -> command.toString().contains("valkey_version")
                ? reply.replaceFirst("\\$\\d+\r\n[\\d.]*\r\n\\z", "\\$5\r\n9.0.1\r\n")
                : reply);
        Endpoint endpoint =
                new Endpoint(Endpoint.cluster(group).configuration(), null, false, Map.of(node.port(), proxy.port()));
        RedisLock lock = rig.lock(Stack.TOKEN_LETTUCE, endpoint, Rig.DEFAULTS);
        long before = node.scriptCalls();

        together(node, KEYS.subList(0, 100), key -> lock.mutex(key).acquireAsync(Rig.LONG));

        assertThat(node.scriptCalls() - before).isGreaterThanOrEqualTo(100);
    }

    /** Holds the server up, so that the calls gather in batches. */
    private static <T, R> List<R> together(RedisServer node, List<T> items, Function<T, CompletableFuture<R>> call) {
        node.call("CLIENT", "PAUSE", 100);
        return items.stream().map(call).toList().stream()
                .map(CompletableFuture::join)
                .toList();
    }

    private static int slotOf(String key) {
        return ClusterSlotHashUtil.calculateSlot("lock:" + key);
    }
}

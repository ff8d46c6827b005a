package io.github.redislock.faults;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Threads.inThread;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.redislock.Lease;
import io.github.redislock.LockException;
import io.github.redislock.LockHandle;
import io.github.redislock.LockSettings;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.RedisLock;
import io.github.redislock.support.Client;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.EveryLock;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.RedisProxy;
import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.Relay;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;

/** Servers that are behind a proxy, hide what they are, or answer in other ways than Redis does. */
class ProxyTest {

    @AutoClose
    final Rig rig = new Rig();

    final RedisServer server = rig.server();
    final RedisProxy proxy = rig.proxy(server);

    enum Disguise {
        NONE,
        PLACEHOLDER_RUN_ID,
        NO_INFO_AT_THE_PROXY,
        NO_INFO_AT_ALL
    }

    @ParameterizedTest
    @CsvSource({
        "TOKEN_LETTUCE, NONE, false", "TIMESTAMP_JEDIS, NONE, true",
        "TOKEN_JEDIS, PLACEHOLDER_RUN_ID, false", "TIMESTAMP_LETTUCE, PLACEHOLDER_RUN_ID, true",
        "TOKEN_LETTUCE, NO_INFO_AT_THE_PROXY, true", "TOKEN_JEDIS, NO_INFO_AT_THE_PROXY, false",
        "TOKEN_JEDIS, NO_INFO_AT_ALL, true", "TIMESTAMP_LETTUCE, NO_INFO_AT_ALL, false"
    })
    void aRestartIsNoticedBeforeTheNextGrantThoughConnectionsStayUp(Stack stack, Disguise disguise, boolean snapshot) {
        switch (disguise) {
            case NONE -> {}
            case PLACEHOLDER_RUN_ID ->
                proxy.rewrite((command, reply) ->
                        reply.replaceAll("(run_id|replid):\\p{XDigit}{40}", "$1:" + "1".repeat(40)));
            case NO_INFO_AT_THE_PROXY -> refuse("INFO", "ERR unknown command 'INFO'", Integer.MAX_VALUE);
            case NO_INFO_AT_ALL -> {
                server.reconfigure("rename-command INFO ''");
                server.restart();
            }
        }
        RedisLock rival = rig.lock(stack, proxy.port());
        RedisLock holder = rig.lock(stack, proxy.port());
        server.call("SAVE");
        EveryLock locks = new EveryLock(holder);

        if (snapshot) {
            server.kill();
            server.launch();
        } else {
            server.restart();
        }

        assertThat(Rig.takes(rival, "MUTEX")).isFalse();
        locks.assertKeptFrom(rival);
    }

    /** Redis 6.2 keeps its scripts in a snapshot. Here the proxy loads them again, which comes to the same. */
    @ParameterizedTest
    @CsvSource({"TOKEN_LETTUCE, true", "TIMESTAMP_JEDIS, true", "TOKEN_JEDIS, false"})
    void aRestartIsNoticedThoughTheScriptsSurviveIt(Stack stack, boolean withInfo) {
        Set<String> scripts = ConcurrentHashMap.newKeySet();
        proxy.rewrite((command, reply) -> {
            if (command.get(0).equals("EVAL")) {
                scripts.add(command.get(1));
            }
            return reply;
        });
        if (!withInfo) {
            server.reconfigure("rename-command INFO ''");
            server.restart();
        }
        Relay relay = rig.own(new Relay(proxy.port()));
        RedisLock rival = rig.lock(stack, Endpoint.at(relay.port()), Rig.DEFAULTS);
        RedisLock holder = rig.lock(stack, Endpoint.at(relay.port()), Rig.DEFAULTS);
        server.call("SAVE");
        EveryLock locks = new EveryLock(holder);

        relay.stall();
        server.restartFromSnapshot();
        scripts.forEach(script -> server.call("SCRIPT", "LOAD", script));
        if (!withInfo) {
            relay.cut(); // With no id and no sign of a new connection, nothing could show it.
        }
        relay.heal();

        assertThat(Rig.takes(rival, "MUTEX")).isFalse();
        locks.assertKeptFrom(rival);
    }

    @ParameterizedTest
    @EnumSource
    @Tag("thorough")
    void aProxyOverTwoServersKeepsOneHolderEvenWhenOneRestarts(Stack stack) {
        RedisServer second = rig.server();
        int port = rig.proxy(server, second).port();
        RedisLock holder = rig.lock(stack, Endpoint.at(port), Rig.QUICK.withLease(ofSeconds(4)));
        RedisLock rival = rig.lock(stack, Endpoint.at(port), Rig.QUICK.withLease(ofSeconds(4)));
        List<String> keys = IntStream.range(0, 50)
                .mapToObj(key -> (key % 2 == 0 ? "{same slot}" : "") + key)
                .toList();
        LockHandle all = holder.allOf(keys).tryAcquire().orElseThrow();

        assertThat(keys).allMatch(key -> rival.mutex(key).tryAcquire().isEmpty());
        assertThat(second.info("db0")).isNotEmpty();

        second.restart();
        keys.forEach(key -> assertThat(catchThrowable(() -> rival.mutex(key).acquire(Duration.ZERO)))
                .isNotNull());
        rival.mutex("free").run(Rig.LONG, lease -> {});

        assertThat(keys).allMatch(key -> rival.mutex(key).tryAcquire().isEmpty());
        all.close();
    }

    @ParameterizedTest
    @EnumSource
    void aPassingErrorFromWaitTurnsNothingOff(Client client) {
        Relay replication = rig.relay(server);
        rig.server("replicaof " + RedisServer.HOST + " " + replication.port());
        eventually(() -> server.onlineReplicas() == 1);
        RedisLock lock = rig.lock(
                Stack.token(client),
                Endpoint.at(proxy.port()),
                LockSettings.defaults().withReplicaAcks(1));
        AtomicInteger left = refuse("WAIT", "ERR try again later", 3);
        eventually(() -> lock.mutex("k").call(Rig.LONG, Lease::isHeld) && left.get() <= 0);
        replication.stall();

        assertThatThrownBy(() -> lock.tryLock("k", "id", 30_000)).hasMessageContaining("0 of 1");
    }

    @ParameterizedTest
    @EnumSource
    void aPassingErrorFromSubscribeTurnsNothingOff(Client client) {
        Set<String> refused = ConcurrentHashMap.newKeySet();
        proxy.answer(command -> Optional.of("-ERR upstream busy\r\n")
                .filter(error -> command.get(0).equals("SUBSCRIBE") && refused.add(command.get(0))));

        rig.lock(Stack.token(client), proxy.port());

        eventually(ofSeconds(3), () -> ((List<?>) server.call("PUBSUB", "CHANNELS")).size() == 1);
        assertThat(refused).isNotEmpty();
    }

    @ParameterizedTest
    @EnumSource
    void numbersThatComeBackAsDoublesAreRead(Stack stack) {
        proxy.rewrite((command, reply) -> !command.get(0).startsWith("EVAL")
                ? reply
                : Pattern.compile("(?<=^|\r\n):(-?\\d+)\r\n")
                        .matcher(reply)
                        .replaceAll(number -> "\\$" + (number.group(1).length() + 2) + "\r\n$1.0\r\n"));
        RedisLock rival = rig.lock(stack, proxy.port());

        EveryLock locks = new EveryLock(rig.lock(stack, proxy.port()));

        locks.assertKeptFrom(rival);
        assertThat(Rig.admin(rival).describe("MUTEX")).isPresent();
        locks.assertReleasesTo(rival);
    }

    @ParameterizedTest
    @EnumSource
    void aReplyThatCannotBeReadFailsTheCallOnTimeAndOrphansNothing(Client client) {
        RedisLock lock = rig.lock(Stack.token(client), proxy.port());
        for (String nonsense : List.of("+OK\r\n", "$-1\r\n", "*0\r\n", "*2\r\n*0\r\n*0\r\n", "?\r\n", "$99\r\nshort")) {
            proxy.rewrite(
                    (command, reply) -> String.join(" ", command).matches("(?s)EVALSHA.*_take.*") ? nonsense : reply);

            assertThat(inThread(() -> lock.tryLock("k", "id", 60_000)))
                    .as(nonsense)
                    .failsWithin(Rig.TIMEOUT.plusMillis(500))
                    .withThrowableThat()
                    .withCauseInstanceOf(LockUnavailableException.class);

            eventually(() -> server.call("EXISTS", "lock:k").equals(0L));
        }
    }

    @ParameterizedTest
    @EnumSource
    void aServerThatHashesUpToTheLastBraceRefusesOnlyNamesWithBracesAndSaysWhy(Client client) {
        proxy.answer(command -> Optional.of("-CROSSSLOT Keys in request don't hash to the same slot\r\n")
                .filter(error -> RedisProxy.keysOf(command).stream()
                                .map(ProxyTest::greedySlot)
                                .distinct()
                                .count()
                        > 1));
        RedisLock lock = rig.lock(Stack.token(client), proxy.port());

        assertThatThrownBy(() -> lock.mutex("order:{42}").acquire(Rig.LONG))
                .isExactlyInstanceOf(LockException.class)
                .hasMessageContainingAll("order:{42}", "without braces");
        assertThat(lock.allOf(List.of("order:42", "order:43")).call(Duration.ZERO, Lease::isHeld))
                .isTrue();
    }

    private static int greedySlot(String key) {
        int open = key.indexOf('{');
        int close = key.lastIndexOf('}');
        String hashed = open >= 0 && close > open + 1 ? key.substring(open + 1, close) : key;
        return ClusterSlotHashUtil.calculateSlot(hashed.replaceAll("[{}]", "_").getBytes(ISO_8859_1));
    }

    private AtomicInteger refuse(String name, String error, int times) {
        AtomicInteger left = new AtomicInteger(times);
        proxy.answer(command -> Optional.of("-" + error + "\r\n")
                .filter(reply -> command.get(0).equals(name) && left.getAndDecrement() > 0));
        return left;
    }
}

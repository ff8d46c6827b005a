package io.github.redislock.faults;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Conditions.throughout;
import static io.github.redislock.testkit.Threads.inParallel;
import static io.github.redislock.testkit.Threads.inThread;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.redislock.Lease;
import io.github.redislock.LockHandle;
import io.github.redislock.LockSettings;
import io.github.redislock.RedisLock;
import io.github.redislock.support.Client;
import io.github.redislock.support.Disguise;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.Io;
import io.github.redislock.testkit.RedisProxy;
import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.Relay;
import io.github.redislock.testkit.ServerClock;
import io.github.redislock.testkit.ServerGroup;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;
import org.springframework.data.redis.core.StringRedisTemplate;

/** One of several servers is down, frozen or has a clock of its own. */
class SickShardTest {

    private static final String HAS_A_CLOCK = "io.github.redislock.testkit.ServerClock#isAvailable";
    private static final List<String> KEYS =
            IntStream.range(0, 30).mapToObj(number -> "k" + number).toList();

    @AutoClose
    final Rig rig = new Rig();

    @ParameterizedTest
    @CsvSource({
        "REDISSON, TOKEN_LETTUCE, true",
        "REDISSON, TOKEN_LETTUCE, false",
        "WRAPPER, TOKEN_LETTUCE, true",
        "WRAPPER, TIMESTAMP_LETTUCE, false",
        "WRAPPER, TIMESTAMP_JEDIS, true",
        "WRAPPER, TOKEN_JEDIS, false"
    })
    @Tag("thorough")
    void theOtherShardsOfAClusterGoOnThroughAFactory(Disguise disguise, Stack stack, boolean crashes) {
        ServerGroup group = rig.own(ServerGroup.cluster(3, false, "cluster-require-full-coverage no"));
        RedisServer sick = group.servers().get(0);
        RedisLock lock = rig.lock(disguise, stack, Endpoint.cluster(group), Rig.DEFAULTS);
        List<LockHandle> healthy = holdAll(lock).stream()
                .filter(handle -> ClusterSlotHashUtil.calculateSlot("lock:" + handle.key()) > 16_384 / 3)
                .toList();
        String free = "{" + "lock:" + healthy.get(0).key() + "}";
        assertThat(healthy).hasSizeBetween(1, KEYS.size() - 1);

        if (crashes) {
            sick.kill();
        } else {
            sick.pause();
        }

        throughout(
                Rig.DEFAULTS.lease().plusSeconds(1),
                () -> healthy.stream().allMatch(Lease::isHeld)
                        && lock.mutex(free).call(Duration.ZERO, Lease::isHeld));
        healthy.forEach(LockHandle::close);
    }

    @ParameterizedTest
    @CsvSource({"LETTUCE, 2", "JEDIS, 3"})
    void aProcessCanStartWhileOneServerBehindAProxyIsDownAndUsesItOnceItIsBack(Client client, int count) {
        List<RedisServer> servers = Stream.generate(rig::server).limit(count).toList();
        Endpoint proxy =
                Endpoint.at(rig.proxy(servers.toArray(RedisServer[]::new)).port());
        RedisLock holder = rig.lock(Stack.token(client), proxy, Rig.ENDLESS_GRACE);
        List<LockHandle> held = holdAll(holder);
        RedisServer down = servers.stream()
                .filter(server -> server.call("EVAL", "return #redis.call('KEYS', '*}c')", 0)
                        .equals(0L))
                .findFirst()
                .orElseThrow();
        down.kill();

        RedisLock newcomer = rig.newcomer(Stack.token(client), proxy, Rig.ENDLESS_GRACE);
        assertThat(KEYS).anyMatch(key -> Rig.takes(newcomer, "other " + key));
        down.restart();

        eventually(() -> KEYS.stream().allMatch(key -> Rig.takes(newcomer, key + UUID.randomUUID())));
        assertThat(KEYS).noneMatch(key -> newcomer.tryLock(key, "rival", 1000));
        held.forEach(LockHandle::close);
    }

    @ParameterizedTest
    @EnabledIf(HAS_A_CLOCK)
    @CsvSource({"400, DIRECT", "400, PORTABLE", "900, DIRECT", "-900, PORTABLE"})
    void theClocksBehindAProxyMayDiffer(int millis, LockSettings.Transport transport) {
        ServerClock clock = rig.own(new ServerClock());
        clock.setAhead(ofMillis(millis));
        RedisServer odd = rig.own(RedisServer.start(clock));
        RedisServer plain = rig.server();

        // Either of them may have the recovery record.
        for (RedisProxy proxy : List.of(rig.proxy(odd, plain), rig.proxy(plain, odd))) {
            Stream.of(odd, plain).forEach(RedisServer::restart);
            try (RedisLock lock = rig.lock(
                    Stack.TOKEN_LETTUCE, Endpoint.at(proxy.port()), Rig.ENDLESS_GRACE.withTransport(transport))) {
                long before = odd.scriptCalls() + plain.scriptCalls();
                List<LockHandle> held = holdAll(lock);
                assertThat(odd.scriptCalls() + plain.scriptCalls() - before).isLessThan(3L * KEYS.size());

                // Wherever the record is, the replay must be in time on both.
                odd.call("SAVE");
                odd.restartFromSnapshot();
                eventually(() -> lock.admin().status().obstacle().isEmpty());
                held.forEach(LockHandle::close);
            }
        }
    }

    @ParameterizedTest
    @EnabledIf(HAS_A_CLOCK)
    @EnumSource(names = {"REDISSON", "WRAPPER"})
    @Tag("thorough")
    void soMayThoseOfAClusterThroughAFactory(Disguise disguise) {
        ServerClock clock = rig.own(new ServerClock());
        clock.setAhead(ofMillis(400));
        RedisServer odd = rig.own(RedisServer.start(clock));
        odd.reconfigure("cluster-enabled yes");
        odd.restart();
        ServerGroup group = rig.own(ServerGroup.cluster(1, false));
        RedisServer plain = group.servers().get(0);
        Object[] half = IntStream.range(0, 8192).boxed().toArray();
        plain.call(
                Stream.concat(Stream.of("CLUSTER", "DELSLOTS"), Stream.of(half)).toArray());
        odd.call(
                Stream.concat(Stream.of("CLUSTER", "ADDSLOTS"), Stream.of(half)).toArray());
        odd.call("CLUSTER", "MEET", RedisServer.HOST, plain.port());
        eventually(() -> Stream.of(odd, plain)
                .allMatch(node -> node.call("CLUSTER", "INFO").toString().contains("cluster_state:ok")));
        RedisLock lock = rig.lock(disguise, Stack.TOKEN_LETTUCE, Endpoint.cluster(group), Rig.DEFAULTS);
        long before = odd.scriptCalls();

        holdAll(lock).forEach(LockHandle::close);

        assertThat(odd.scriptCalls() - before).isBetween(2L, 6L * KEYS.size());
    }

    @ParameterizedTest
    @EnabledIf(HAS_A_CLOCK)
    @ValueSource(booleans = {true, false})
    @Tag("thorough")
    void aJumpOfAnyClockBehindAProxyGivesNoSecondHolder(boolean first) {
        ServerClock clock = rig.own(new ServerClock());
        RedisServer odd = rig.own(RedisServer.start(clock));
        Endpoint proxy = Endpoint.at((first ? rig.proxy(odd, rig.server()) : rig.proxy(rig.server(), odd)).port());
        RedisLock rival = rig.lock(Stack.TOKEN_JEDIS, proxy, Rig.ENDLESS_GRACE);
        List<LockHandle> held = holdAll(rig.lock(Stack.TOKEN_LETTUCE, proxy, Rig.ENDLESS_GRACE));

        clock.setAhead(ofSeconds(20));

        RedisLock newcomer = rig.newcomer(Stack.TOKEN_JEDIS, proxy, Rig.ENDLESS_GRACE);
        // All at once, since an outage that outlasts the sessions would cost the whole grace.
        inParallel(
                KEYS.size(),
                number -> assertThat(List.of(newcomer, rival)).noneMatch(lock -> Rig.takes(lock, KEYS.get(number))));
        assertThatThrownBy(() -> newcomer.tryLock("free", "id", 1000))
                .hasMessageContaining("clocks of the servers behind it differ");

        clock.setAhead(Duration.ZERO);
        eventually(() -> KEYS.stream().allMatch(key -> Rig.takes(rival, key + UUID.randomUUID())));
        assertThat(held).noneMatch(handle -> Rig.takes(rival, handle.key()) && handle.isHeld());
    }

    /** Otherwise the one that is behind could be put right unseen, which ends its leases early. */
    @Test
    @EnabledIf(HAS_A_CLOCK)
    @Tag("thorough")
    void locksWaitWhileThoseClocksDifferByOverASecond() {
        ServerClock clock = rig.own(new ServerClock());
        clock.setAhead(ofSeconds(-12));
        Endpoint proxy = Endpoint.at(
                rig.proxy(rig.server(), rig.own(RedisServer.start(clock))).port());
        RedisLock lock = rig.newcomer(Stack.TOKEN_LETTUCE, proxy, Rig.DEFAULTS);
        assertThat(KEYS).noneMatch(key -> Rig.takes(lock, key));

        clock.setAhead(Duration.ZERO);

        assertThat(holdAll(lock)).allMatch(Lease::isHeld);
    }

    @ParameterizedTest
    @CsvSource({"REDISSON, TOKEN_LETTUCE", "WRAPPER, TOKEN_LETTUCE", "WRAPPER, TIMESTAMP_JEDIS"})
    @Tag("thorough")
    void aProcessCanStartThroughAFactoryWhileTheFirstShardIsDown(Disguise disguise, Stack stack) {
        ServerGroup group = rig.own(ServerGroup.cluster(3, false, "cluster-require-full-coverage no"));
        StringRedisTemplate template = disguise.template(rig, stack.client, Endpoint.cluster(group));
        template.hasKey("connected");
        group.servers().get(0).kill();

        RedisLock lock = rig.own(stack.lock(template, Rig.DEFAULTS));

        String key = KEYS.stream()
                .filter(name -> ClusterSlotHashUtil.calculateSlot("lock:" + name) > 8192)
                .findFirst()
                .orElseThrow();
        assertThat(lock.mutex(key).call(Rig.LONG, Lease::isHeld)).isTrue();
    }

    /** The timeout outlasts the test, so the attempt on the old primary must be given up for its successor. */
    @Test
    void aHandshakeThatHangsDoesNotHoldUpAFailover() {
        ServerGroup group = rig.own(ServerGroup.withSentinels(1));
        RedisServer primary = group.servers().get(0);
        Relay relay = rig.relay(primary);
        Endpoint endpoint = new Endpoint(
                Endpoint.sentinels(group).configuration(), null, false, Map.of(primary.port(), relay.port()));
        RedisLock lock = rig.lock(Stack.TOKEN_LETTUCE, endpoint, Rig.DEFAULTS.withCommandTimeout(ofMinutes(5)));
        relay.holdBack("uptime_in_seconds");
        relay.cut();
        eventually(relay::sprung);

        group.failOver();

        assertThat(inThread(() -> lock.mutex("k").call(Rig.LONG, Lease::isHeld)))
                .succeedsWithin(Rig.LONG)
                .isEqualTo(true);
    }

    /** The proxy answers every request for the key as if it had come too late, or as if its script were unknown. */
    @ParameterizedTest
    @CsvSource({"DIRECT, true", "PORTABLE, true", "DIRECT, false", "PORTABLE, false"})
    void aRequestThatNeverRunsIsNotRepeatedWithoutAPause(LockSettings.Transport transport, boolean late) {
        RedisProxy proxy = rig.proxy(rig.server());
        RedisLock lock = rig.lock(Stack.TOKEN_LETTUCE, Endpoint.at(proxy.port()), Rig.QUICK.withTransport(transport));
        AtomicInteger attempts = new AtomicInteger();
        proxy.answer(command -> Optional.of(
                        late ? "*1\r\n:" + System.currentTimeMillis() + "\r\n" : "-NOSCRIPT no such script\r\n")
                .filter(reply -> command.stream().anyMatch(word -> word.endsWith("token_take"))
                        && attempts.incrementAndGet() > 0));

        assertThat(Rig.takes(lock, "k")).isFalse();

        assertThat(attempts).hasValueBetween(2, 100);
    }

    private static List<LockHandle> holdAll(RedisLock lock) {
        return KEYS.stream()
                .map(key -> Io.get(() -> lock.mutex(key).acquire(Rig.LONG)))
                .toList();
    }
}

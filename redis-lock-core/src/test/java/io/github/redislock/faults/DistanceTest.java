package io.github.redislock.faults;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Conditions.throughout;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.Lease;
import io.github.redislock.LockHandle;
import io.github.redislock.LockSettings;
import io.github.redislock.RedisLock;
import io.github.redislock.support.Client;
import io.github.redislock.support.Disguise;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.Certificate;
import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.Relay;
import io.github.redislock.testkit.ServerGroup;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Redis on another continent. */
class DistanceTest {

    enum Way {
        LETTUCE,
        JEDIS,
        WRAPPED_LETTUCE,
        WRAPPED_JEDIS,
        REDISSON;

        RedisLock lock(Rig rig, Endpoint endpoint, LockSettings settings) {
            return switch (this) {
                case LETTUCE -> rig.lock(Stack.TOKEN_LETTUCE, endpoint, settings);
                case JEDIS -> rig.lock(Stack.TIMESTAMP_JEDIS, endpoint, settings);
                case WRAPPED_LETTUCE -> rig.lock(Disguise.WRAPPER, Stack.TIMESTAMP_LETTUCE, endpoint, settings);
                case WRAPPED_JEDIS -> rig.lock(Disguise.WRAPPER, Stack.TOKEN_JEDIS, endpoint, settings);
                case REDISSON -> rig.lock(Disguise.REDISSON, Stack.TOKEN_LETTUCE, endpoint, settings);
            };
        }
    }

    @AutoClose
    final Rig rig = new Rig();

    static Stream<Arguments> everyWayAndDistance() {
        return Stream.of(Way.values())
                .flatMap(way -> Stream.of(100, 200, 300).map(millis -> Arguments.of(way, millis)));
    }

    /** It has a replica, so that the address has to be confirmed over that distance too. */
    @ParameterizedTest
    @MethodSource("everyWayAndDistance")
    @Tag("thorough")
    void aFreeLockIsTwoRequestsAndLeasesAreRenewed(Way way, int roundTrip) {
        Relay relay =
                distant(rig.own(ServerGroup.replicated(1)).servers().get(0).port(), roundTrip);
        RedisLock lock = way.lock(rig, Endpoint.at(relay.port()), Rig.DEFAULTS);
        AtomicInteger requests = relay.count("lock:stock");

        for (int round = 0; round < 5; round++) {
            lock.mutex("stock").run(Duration.ZERO, lease -> {});
        }
        assertThat(requests).hasValue(10);

        List<LockHandle> held = hold(lock, 50);
        throughout(Rig.DEFAULTS.lease().plusSeconds(1), () -> held.stream().allMatch(Lease::isHeld));
    }

    /** One full batch for each round trip would be too few. */
    @Test
    @Tag("thorough")
    void thousandsOfLeasesAreRenewedThroughAFactory() {
        Relay relay = rig.relay(rig.server());
        RedisLock lock = Way.WRAPPED_LETTUCE.lock(rig, Endpoint.at(relay.port()), Rig.DEFAULTS);
        List<LockHandle> held = IntStream.range(0, 4500)
                .mapToObj(number ->
                        lock.mutex("k" + number).acquireAsync(Rig.LONG).join())
                .toList();

        relay.delay(ofMillis(250));

        throughout(Rig.DEFAULTS.lease().multipliedBy(2), () -> held.stream().allMatch(Lease::isHeld));
    }

    /** How soon depends on when the client tries again, so the leases here can wait. */
    @ParameterizedTest
    @EnumSource
    @Tag("thorough")
    void aRollCallEndsOverThatDistance(Way way) {
        RedisServer server = rig.server();
        LockSettings settings = Rig.ENDLESS_GRACE.withLease(ofMinutes(1));
        RedisLock lock = way.lock(rig, Endpoint.at(distant(server.port(), 300).port()), settings);
        RedisLock rival = rig.lock(Stack.TOKEN_JEDIS, Endpoint.at(server.port()), settings);
        List<LockHandle> held = hold(lock, 50);

        server.restart();

        rival.mutex("free").run(Rig.LONG, lease -> {});
        assertThat(held)
                .allMatch(handle -> rival.mutex(handle.key()).tryAcquire().isEmpty());
        assertThat(lock.mutex("new").call(Rig.LONG, Lease::isHeld)).isTrue();
        held.stream().map(LockHandle::closeAsync).toList().forEach(CompletableFuture::join);
    }

    /** Each lock needs a script of its own there, and a pool of Jedis has only eight connections. */
    @ParameterizedTest
    @EnumSource
    @Tag("thorough")
    void leasesAreKeptBehindADistantProxyOverSeveralServers(Way way) {
        Relay relay = distant(rig.proxy(rig.server(), rig.server()).port(), 300);
        List<LockHandle> held = hold(way.lock(rig, Endpoint.at(relay.port()), Rig.DEFAULTS), 24);

        throughout(Rig.DEFAULTS.lease().plusSeconds(1), () -> held.stream().allMatch(Lease::isHeld));
    }

    /** A new connection then takes several round trips, and the address is confirmed with one every second. */
    @ParameterizedTest
    @EnumSource
    @Tag("thorough")
    void locksGoOnOverDistantTls(Client client) {
        Certificate certificate = Certificate.create();
        int port = RedisServer.freePort();
        RedisServer primary = rig.server(certificate.serverSettings(port));
        rig.server("replicaof " + RedisServer.HOST + " " + primary.port());
        eventually(() -> primary.onlineReplicas() == 1);
        Endpoint endpoint = new Endpoint(Endpoint.at(distant(port, 300).port()).configuration(), certificate, false);
        RedisLock lock = rig.lock(Stack.token(client), endpoint, Rig.DEFAULTS);

        throughout(ofSeconds(8), () -> lock.mutex("k").call(Duration.ZERO, Lease::isHeld));
    }

    /** The proxy holds up one of the lock's own commands, and keeps that connection busy meanwhile. */
    @ParameterizedTest
    @ValueSource(strings = {"NEWCOMER", "PUBLISH"})
    void neitherAHeartbeatNorATestOfTheSubscriptionHoldsUpACall(String text) {
        Relay relay = rig.relay(rig.server());
        RedisLock lock = rig.lock(
                Disguise.WRAPPER,
                Stack.TOKEN_JEDIS,
                Endpoint.at(relay.port()),
                Rig.DEFAULTS.withCommandTimeout(ofSeconds(1)));

        relay.holdBack(text);
        eventually(relay::sprung);

        assertThat(lock.tryLock("k", "id", 1000)).isTrue();
        relay.heal();
    }

    @ParameterizedTest
    @EnumSource
    void callsForOtherLocksDoNotWaitForEarlierReplies(Way way) {
        RedisServer server = rig.server();
        Relay relay = distant(server.port(), 10);
        RedisLock lock = way.lock(rig, Endpoint.at(relay.port()), Rig.DEFAULTS.withCommandTimeout(Rig.LONG));
        List<CompletableFuture<LockHandle>> calls = new ArrayList<>();
        AtomicInteger requests = relay.count("lock:k");
        server.call("CLIENT", "PAUSE", 1000);

        for (int number = 1; number <= 3; number++) {
            calls.add(lock.mutex("k" + number).acquireAsync(Rig.LONG));
            eventually(() -> requests.get() >= calls.size());
        }

        assertThat(calls).noneMatch(CompletableFuture::isDone);
        assertThat(calls).allMatch(call -> call.join().isHeld());
    }

    /** The pool has other connections, on which the take would find the key still there. */
    @Test
    void throughAFactoryATakeDoesNotOvertakeTheReleaseBeforeIt() {
        RedisServer server = rig.server();
        Relay relay = distant(server.port(), 10);
        RedisLock lock =
                Way.WRAPPED_JEDIS.lock(rig, Endpoint.at(relay.port()), Rig.DEFAULTS.withReleaseWithoutWaiting(true));
        lock.mutex("k").run(Duration.ZERO, lease -> relay.holdBack("lock:k"));
        eventually(relay::sprung);

        CompletableFuture<LockHandle> next = lock.mutex("k").acquireAsync(Duration.ZERO);
        throughout(ofMillis(100), () -> !next.isDone());
        relay.heal();

        assertThat(next).succeedsWithin(Rig.LONG);
    }

    private Relay distant(int port, int roundTrip) {
        Relay relay = rig.own(new Relay(port));
        relay.delay(ofMillis(roundTrip));
        return relay;
    }

    private static List<LockHandle> hold(RedisLock lock, int count) {
        return IntStream.range(0, count)
                .mapToObj(number -> lock.mutex("k" + number).acquireAsync(Rig.LONG))
                .toList()
                .stream()
                .map(CompletableFuture::join)
                .toList();
    }
}

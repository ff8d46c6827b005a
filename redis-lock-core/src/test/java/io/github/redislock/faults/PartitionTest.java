package io.github.redislock.faults;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Conditions.throughout;
import static io.github.redislock.testkit.Threads.inThread;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.redislock.Lease;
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
import io.github.redislock.testkit.ServerGroup;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;

/** A primary that is cut off together with one client, which can still reach it. */
class PartitionTest {

    @AutoClose
    final Rig rig = new Rig();

    /** The two sides are told apart by their users, so that turning a user off cuts just one side's links. */
    @ParameterizedTest
    @EnumSource
    @Tag("thorough")
    void underSentinelThatClientStopsAndItsHoldersAreToldFirst(Stack stack) {
        ServerGroup group = rig.own(ServerGroup.withSentinels(1));
        assumeTrue(group.servers().get(0).isAtLeast(6, 2), "Sentinel has users");
        Stream.concat(group.servers().stream(), group.sentinels().stream())
                .forEach(server -> server.addUser("stranded", "secret", "~*", "&*", "+@all"));
        RedisSentinelConfiguration stranded =
                (RedisSentinelConfiguration) Endpoint.sentinels(group).configuration();
        stranded.setUsername("stranded");
        stranded.setPassword("secret");
        stranded.setSentinelUsername("stranded");
        stranded.setSentinelPassword("secret");
        RedisLock cutOff = rig.lock(stack, Endpoint.of(stranded), Rig.QUICK);
        RedisLock other = rig.lock(stack, Endpoint.sentinels(group), Rig.QUICK);
        LockHandle holder = cutOff.mutex("k").tryAcquire().orElseThrow();

        try (Contest contest = new Contest("hot", ofMillis(20), cutOff, other)) {
            group.sentinels().forEach(sentinel -> sentinel.call("ACL", "DELUSER", "stranded"));
            group.servers().get(0).call("ACL", "SETUSER", "default", "-@all", "+client");
            group.servers().get(0).call("CLIENT", "KILL", "USER", "default");

            other.mutex("k").run(Rig.LONG, lease -> assertThat(holder.isHeld()).isFalse());
            contest.awaitGrants(10);
        }

        assertThatThrownBy(() -> cutOff.tryLock("new", "id", 1000))
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContaining("most Sentinels");
    }

    @ParameterizedTest
    @EnumSource
    @Tag("thorough")
    void theMajorityIsOfAllSentinelsThoughOnlyOneIsConfigured(Client client) {
        ServerGroup group = rig.own(ServerGroup.withSentinels(1));
        Set<String> one =
                Set.of(RedisServer.HOST + ":" + group.sentinels().get(0).port());
        RedisLock lock = rig.lock(
                Stack.token(client),
                Endpoint.of(new RedisSentinelConfiguration(ServerGroup.PRIMARY_NAME, one)),
                Rig.QUICK);
        group.servers().get(1).kill();
        lock.mutex("k").run(ofSeconds(3), lease -> {});

        group.sentinels().stream().skip(1).forEach(RedisServer::kill);

        eventually(
                ofSeconds(5),
                () -> String.valueOf(catchThrowable(() -> lock.mutex("k").run(Duration.ZERO, lease -> {})))
                        .contains("most Sentinels"));
    }

    @Test
    void aSentinelUserWhoMayOnlyAskForThePrimaryCanGoOnWithoutAReplica() {
        ServerGroup group = rig.own(ServerGroup.withSentinels(1));
        assumeTrue(group.servers().get(0).isAtLeast(6, 2), "Sentinel has users");
        group.sentinels().forEach(sentinel -> sentinel.addUser("app", "secret", "+sentinel|get-master-addr-by-name"));
        RedisSentinelConfiguration sentinels =
                (RedisSentinelConfiguration) Endpoint.sentinels(group).configuration();
        sentinels.setSentinelUsername("app");
        sentinels.setSentinelPassword("secret");
        RedisLock lock = rig.lock(Stack.TOKEN_LETTUCE, Endpoint.of(sentinels), Rig.QUICK);

        group.servers().get(1).kill();

        assertThat(lock.mutex("k").call(ofSeconds(3), Lease::isHeld)).isTrue();
    }

    @ParameterizedTest
    @EnumSource
    void inAClusterThatClientStopsLongBeforeThePrimaryWould(Client client) {
        ServerGroup group = rig.own(ServerGroup.cluster(3, true));
        RedisLock cutOff = rig.lock(Stack.token(client), Endpoint.cluster(group), Rig.QUICK);
        RedisServer primary = group.servers().get(0);
        primary.call("CONFIG", "SET", "cluster-node-timeout", 60_000);
        LockHandle holder = cutOff.mutex("{b}").tryAcquire().orElseThrow();

        group.servers().stream().skip(1).forEach(RedisServer::pause);

        assertThat(Rig.lossOf(holder)).succeedsWithin(Rig.LEASE.plusSeconds(3));
        assertThatThrownBy(() -> cutOff.tryLock("{b}new", "id", 1000))
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContaining("most of the Cluster's primaries");
        assertThat(primary.call("SET", "{b}", "it would still grant")).isEqualTo("OK");
    }

    @ParameterizedTest
    @EnumSource
    @Tag("thorough")
    void aClusterThatLosesOnlyAReplicaGoesOn(Client client) {
        ServerGroup group = rig.own(ServerGroup.cluster(3, true));
        RedisLock lock = rig.lock(Stack.token(client), Endpoint.cluster(group), Rig.QUICK.withLease(ofSeconds(4)));
        LockHandle holder = lock.mutex("{b}").tryAcquire().orElseThrow();

        group.servers().get(3).pause();

        lock.mutex("{b}new").run(ofSeconds(5), lease -> throughout(ofSeconds(3), holder::isHeld));
    }

    @ParameterizedTest
    @EnumSource
    void withoutTheSentinelsLocksStopAndWithThemTheyGoOn(Client client) {
        ServerGroup group = rig.own(ServerGroup.withSentinels(1));
        RedisLock lock = rig.lock(Stack.token(client), Endpoint.sentinels(group), Rig.QUICK);

        group.sentinels().forEach(RedisServer::pause);

        eventually(
                ofSeconds(5), () -> lock.admin().status().obstacle().orElse("").contains("most Sentinels"));
        group.sentinels().forEach(RedisServer::resume);
        assertThat(lock.mutex("k").call(Rig.LONG, Lease::isHeld)).isTrue();
    }

    @Test
    void aServerWithNoReplicaGoesOnAtItsConnectionLimitAndOneWithAReplicaStops() {
        RedisServer lone = rig.server();
        RedisServer primary = rig.own(ServerGroup.replicated(1)).servers().get(0);
        RedisServer down = rig.server();
        down.kill();
        Relay toLone = rig.relay(lone);
        Relay toPrimary = rig.relay(primary);
        RedisLock goesOn = rig.lock(Stack.TOKEN_LETTUCE, toLone.port());
        RedisLock stops = rig.lock(Stack.TOKEN_JEDIS, toPrimary.port());

        toLone.redirect(down.port());
        toPrimary.redirect(down.port());

        throughout(ofSeconds(5), () -> goesOn.mutex("k").call(Duration.ZERO, Lease::isHeld));
        assertThatThrownBy(() -> stops.tryLock("k", "id", 1000))
                .hasMessageContaining("a new connection has not confirmed");
    }

    @Test
    @Tag("thorough")
    void aProcessThatCannotHearTheSentinelsStillAnswersARollCall() throws InterruptedException {
        ServerGroup group = rig.own(ServerGroup.withSentinels(1));
        List<Relay> relays = group.sentinels().stream().map(rig::relay).toList();
        RedisLock deaf = askingThrough(relays, group, Rig.ENDLESS_GRACE);
        RedisLock rival = rig.lock(Stack.TOKEN_JEDIS, Endpoint.sentinels(group), Rig.ENDLESS_GRACE);
        LockHandle held = deaf.mutex("held").renewing(Duration.ofMinutes(1)).acquire(Rig.LONG);
        relays.forEach(Relay::refuse);
        awaitDisbelief(deaf);

        group.servers().get(0).restart();

        assertThat(rival.mutex("new").call(Rig.LONG, Lease::isHeld)).isTrue();
        assertThat(rival.mutex("held").tryAcquire()).isEmpty();
        assertThat(Rig.takes(deaf, "other")).isFalse();
        relays.forEach(Relay::heal);
        held.close();
    }

    /** That server may be a replaced primary, in a recovery of its own that is long out of date. */
    @Test
    @Tag("thorough")
    void suchAProcessDoesNotTakeTheServersWordThatALockIsGone() {
        ServerGroup group = rig.own(ServerGroup.withSentinels(1));
        RedisServer server = group.servers().get(0);
        List<Relay> relays = group.sentinels().stream().map(rig::relay).toList();
        RedisLock deaf = askingThrough(relays, group, Rig.ENDLESS_GRACE);
        RedisLock rival = rig.lock(Stack.TOKEN_JEDIS, Endpoint.sentinels(group), Rig.ENDLESS_GRACE);
        server.call("SET", "lock:refused", "theirs", "PX", 600_000);
        server.call("SAVE");
        server.call("DEL", "lock:refused");
        assertThat(List.of("refused", "missing")).allMatch(key -> deaf.tryLock(key, "id", 600_000));
        relays.forEach(Relay::refuse);
        awaitDisbelief(deaf);
        server.call("DEL", "lock:missing");
        throughout(ofSeconds(5), () -> server.call("EXISTS", "lock:refused").equals(1L)); // Both are due for a check.

        server.restartFromSnapshot();
        eventually(() -> server.calls("pttl") > 0); // The replay has met the other value.
        server.call("DEL", "lock:refused");

        assertThat(rival.mutex("new").call(Rig.LONG, Lease::isHeld)).isTrue();
        assertThat(List.of("refused", "missing"))
                .filteredOn(key -> rival.tryLock(key, "rival", 1000))
                .isEmpty();
    }

    /** It would put its name on the new list and then never acknowledge that, which holds up every join. */
    @Test
    @Tag("thorough")
    void onceItsSessionHasEndedSuchAProcessKeepsOutOfARollCall() {
        ServerGroup group = rig.own(ServerGroup.withSentinels(0));
        List<Relay> relays = group.sentinels().stream().map(rig::relay).toList();
        RedisLock deaf = askingThrough(relays, group, Rig.DEFAULTS);
        RedisLock other = rig.lock(Stack.TOKEN_JEDIS, Endpoint.sentinels(group), Rig.DEFAULTS);
        LockHandle held =
                deaf.mutex("held").renewing(Duration.ofMinutes(1)).tryAcquire().orElseThrow();
        relays.forEach(Relay::refuse);
        eventually(() -> !held.isHeld());

        group.servers().get(0).restart();

        eventually(() -> other.admin()
                .status()
                .obstacle()
                .filter(why -> why.contains("recovering"))
                .isPresent());
        RedisServer server = group.servers().get(0);
        String heard =
                "local n = 0 for _, key in ipairs(redis.call('KEYS', '*}m')) do n = n + redis.call('ZCOUNT', key, 1e11, '+inf') end return n";
        throughout(ofSeconds(2), () -> server.call("EVAL", heard, 0).equals(1L));
    }

    @Test
    @Tag("thorough")
    void suchAProcessPausesBetweenHeartbeatsThatAreIgnored() {
        ServerGroup group = rig.own(ServerGroup.withSentinels(0, "maxmemory 100mb", "maxmemory-policy volatile-lru"));
        RedisServer server = group.servers().get(0);
        List<Relay> relays = group.sentinels().stream().map(rig::relay).toList();
        RedisLock deaf = askingThrough(relays, group, Rig.ENDLESS_GRACE);
        deaf.tryLock("named", "id", 60_000);
        relays.forEach(Relay::refuse);
        awaitDisbelief(deaf);
        server.call("FLUSHALL");
        long before = server.scriptCalls();

        inThread(() -> deaf.releaseLock("named", "id"));

        throughout(ofSeconds(1), () -> server.scriptCalls() - before < 100);
    }

    private RedisLock askingThrough(List<Relay> relays, ServerGroup group, LockSettings settings) {
        Map<Integer, Integer> detours = IntStream.range(0, relays.size())
                .boxed()
                .collect(Collectors.toMap(
                        at -> group.sentinels().get(at).port(),
                        at -> relays.get(at).port()));
        return rig.lock(
                Stack.TOKEN_LETTUCE,
                new Endpoint(Endpoint.sentinels(group).configuration(), null, false, detours),
                settings);
    }

    private static void awaitDisbelief(RedisLock lock) {
        eventually(() -> catchThrowable(() -> lock.mutex("k").call(Duration.ZERO, Lease::isHeld))
                instanceof LockUnavailableException);
    }
}

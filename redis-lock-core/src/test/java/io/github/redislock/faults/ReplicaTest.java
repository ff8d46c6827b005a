package io.github.redislock.faults;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Conditions.throughout;
import static io.github.redislock.testkit.Threads.inParallel;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.redislock.Lease;
import io.github.redislock.LockHandle;
import io.github.redislock.LockSettings;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.RedisLock;
import io.github.redislock.support.Client;
import io.github.redislock.support.Contest;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.EveryLock;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.Relay;
import io.github.redislock.testkit.ServerGroup;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;

/** Replicas that lag, freeze or are promoted, behind a fixed address. */
class ReplicaTest {

    @AutoClose
    final Rig rig = new Rig();

    @ParameterizedTest
    @EnumSource
    void aGrantThatTooFewReplicasConfirmIsRefusedAndUndone(Stack stack) throws Exception {
        RedisServer primary = rig.server();
        Relay replication = rig.relay(primary);
        replicaThrough(replication, primary);
        RedisLock lock = rig.lock(
                stack,
                Endpoint.at(primary.port()),
                Rig.DEFAULTS.withCommandTimeout(ofMillis(600)).withReplicaAcks(1));
        LockHandle starved = lock.mutex("starved").renewing(ofMillis(900)).acquire(Rig.LONG);

        replication.stall();

        inParallel(
                2,
                thread -> assertThatThrownBy(
                                thread == 0
                                        ? () -> lock.mutex("k")
                                                .renewing(Rig.LONG)
                                                .tryAcquire()
                                        : () -> lock.tryLock("id", "id", 30_000))
                        .isInstanceOf(LockUnavailableException.class));
        eventually(
                ofSeconds(5), () -> primary.call("EXISTS", "lock:k", "lock:id").equals(0L));
        assertThat(Rig.lossOf(starved)).succeedsWithin(ofSeconds(1));
    }

    @ParameterizedTest
    @EnumSource
    void aFailoverToAReplicaThatMissedEverythingEndsByRollCall(Stack stack) throws Exception {
        RedisServer primary = rig.server();
        Relay replication = rig.relay(primary);
        RedisServer replica = replicaThrough(replication, primary);
        Relay address = rig.relay(primary);
        RedisLock rival = rig.lock(stack, Endpoint.at(address.port()), Rig.ENDLESS_GRACE);
        RedisLock holder = rig.lock(stack, Endpoint.at(address.port()), Rig.ENDLESS_GRACE);
        LockHandle released = holder.mutex("released").renewing(ofMinutes(5)).acquire(Rig.LONG);
        eventually(() -> replica.call("EXISTS", "lock:released").equals(1L));
        replication.refuse();
        released.close();
        EveryLock locks = new EveryLock(holder);

        primary.kill();
        replica.call("REPLICAOF", "NO", "ONE");
        address.retarget(replica.port());

        locks.assertKeptFrom(rival);
        assertThat(rival.mutex("released").tryAcquire()).isPresent();
        locks.assertReleasesTo(rival);
    }

    @ParameterizedTest
    @EnumSource
    @Tag("thorough")
    void aFrozenReplicaHasNoEffect(Client client) {
        List<RedisServer> servers = rig.own(ServerGroup.replicated(1)).servers();
        RedisLock lock =
                rig.lock(Stack.token(client), Endpoint.at(servers.get(0).port()), Rig.DEFAULTS);
        EveryLock locks = new EveryLock(lock);
        servers.get(0).call("CONFIG", "RESETSTAT");

        servers.get(1).pause();

        throughout(ofSeconds(5), () -> lock.mutex("new").call(Duration.ZERO, Lease::isHeld) && locks.allHeld());
        assertThat(Long.parseLong(servers.get(0).info("total_connections_received")))
                .as("about one a second")
                .isLessThan(15);
    }

    @ParameterizedTest
    @EnumSource
    void aReplicaThatIsLoadingIsNotWaitedFor(Client client) {
        RedisServer primary = rig.server();
        primary.call("EVAL", "for i = 1, 1500 do redis.call('SET', i, i) end", 0);
        RedisLock lock = rig.lock(Stack.token(client), primary.port());
        EveryLock locks = new EveryLock(lock);
        RedisServer replica = rig.server("key-load-delay 10000");

        replica.call("REPLICAOF", RedisServer.HOST, primary.port());
        eventually(() -> primary.onlineReplicas() == 1);

        throughout(Rig.LEASE, () -> lock.mutex("new").call(Duration.ZERO, Lease::isHeld) && locks.allHeld());
        assertThat(primary.info("slave0")).contains("offset=0,");
    }

    @ParameterizedTest
    @EnumSource
    void aProcessFollowsItsAddressToThePromotedReplicaThoughItsConnectionsStayUp(Stack stack) {
        List<RedisServer> servers =
                rig.own(ServerGroup.replicated(stack.isToken() ? 1 : 2)).servers();
        Relay address = rig.relay(servers.get(0));
        Endpoint endpoint = Endpoint.at(address.port());
        RedisLock old = rig.lock(stack, endpoint, LockSettings.defaults());
        EveryLock locks = new EveryLock(old);

        try (Contest before = new Contest("hot", ofMillis(5), old, old)) {
            before.awaitGrants(5);
            servers.get(1).call("REPLICAOF", "NO", "ONE");
            address.redirect(servers.get(1).port());
        }
        RedisLock newcomer = rig.newcomer(stack, endpoint, LockSettings.defaults());
        try (Contest after = new Contest("hot", ofMillis(5), old, newcomer)) {
            after.awaitGrants(20);
        }

        locks.assertKeptFrom(newcomer);
        locks.assertReleasesTo(newcomer);
    }

    @ParameterizedTest
    @EnumSource
    void aProcessFollowsItsAddressToAnUnrelatedServerAndTakesItsLocksAlong(Client client) {
        RedisServer next = rig.server();
        Relay address = rig.relay(rig.server());
        EveryLock locks = new EveryLock(rig.lock(Stack.token(client), Endpoint.at(address.port()), Rig.DEFAULTS));

        address.redirect(next.port());

        eventually(() -> next.call("EXISTS", "lock:named").equals(1L));
        locks.assertKeptFrom(rig.lock(Stack.token(client), address.port()));
    }

    @ParameterizedTest
    @EnumSource
    @Tag("thorough")
    void aFailoverAfterTheReplicationLinkClosedGrantsNothingWhileTheOldLeaseIsValid(Stack stack) throws Exception {
        RedisServer primary = rig.server();
        Relay replication = rig.relay(primary);
        RedisServer replica = replicaThrough(replication, primary);
        Relay endpoint = rig.relay(primary);
        RedisLock idle = rig.lock(stack, endpoint.port());
        RedisLock lock = rig.lock(stack, primary.port());

        replication.refuse();
        LockHandle holder = lock.mutex("k").acquire(Rig.LONG);
        primary.kill();
        replica.call("REPLICAOF", "NO", "ONE");
        endpoint.retarget(replica.port());
        assertThat(replica.call("EXISTS", "lock:k")).isEqualTo(0L);
        assertWaitsOut(holder, idle);
    }

    @ParameterizedTest
    @EnumSource
    void aNumberOfAcksFailsClosedAndTheDefaultNeverWaits(Client client) {
        RedisServer primary = rig.own(ServerGroup.replicated(1)).servers().get(0);
        Endpoint endpoint = Endpoint.at(primary.port());
        rig.lock(Stack.token(client), endpoint, Rig.QUICK);
        assertThat(primary.calls("wait")).isZero();
        RedisLock two = rig.own(Stack.token(client).lock(rig.template(client, endpoint), Rig.QUICK.withReplicaAcks(2)));
        assertThatThrownBy(() -> two.mutex("k").tryAcquire())
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContaining("of 2 replicas");
    }

    @ParameterizedTest
    @EnumSource
    void aResentGrantIsNotConfirmedByAFreshConnection(Stack stack) {
        RedisServer primary = rig.server();
        Relay replication = rig.relay(primary);
        replicaThrough(replication, primary);
        Relay link = rig.relay(primary);
        RedisLock lock = rig.lock(
                stack, Endpoint.at(link.port()), LockSettings.defaults().withReplicaAcks(1));
        replication.stall();
        link.cutAfter("_take");
        assertThatThrownBy(() -> lock.tryLock("k", "id", 30_000))
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContaining("0 of 1");
        assertThat(link.sprung()).isTrue();
    }

    @Test
    void aStaticPrimaryAndReplicaSetUpFindsThePrimary() throws Exception {
        List<RedisServer> servers = rig.own(ServerGroup.replicated(1)).servers();
        var configuration = new RedisStaticMasterReplicaConfiguration(
                RedisServer.HOST, servers.get(1).port());
        configuration.addNode(RedisServer.HOST, servers.get(0).port());
        Endpoint endpoint = new Endpoint(configuration, null, true);
        RedisLock first = rig.lock(Stack.TOKEN_LETTUCE, endpoint, Rig.QUICK);
        LockHandle holder = first.mutex("k").acquire(Rig.LONG);
        CompletableFuture<LockHandle> waiter =
                rig.lock(Stack.TOKEN_LETTUCE, endpoint, Rig.QUICK).mutex("k").acquireAsync(Rig.LONG);
        Rig.awaitQueue(first, "k", 1);
        holder.close();
        assertThat(waiter).succeedsWithin(ofSeconds(1));
    }

    private RedisServer replicaThrough(Relay replication, RedisServer primary) {
        RedisServer replica = rig.server("replicaof " + RedisServer.HOST + " " + replication.port());
        eventually(() -> primary.onlineReplicas() == 1);
        return replica;
    }

    private static void assertWaitsOut(LockHandle old, RedisLock other) {
        assertThat(old.isHeld()).isTrue();
        other.mutex("k").run(Rig.LONG, lease -> {
            assertThat(old.isHeld()).isFalse();
            assertThat(lease.fencingToken()).isGreaterThan(old.fencingToken());
        });
    }
}

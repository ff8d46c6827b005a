package io.github.redislock.faults;

import static io.github.redislock.testkit.Conditions.eventually;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.redislock.Lease;
import io.github.redislock.LockHandle;
import io.github.redislock.LockSettings;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.RedisLock;
import io.github.redislock.support.Client;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.Relay;
import io.github.redislock.testkit.ServerGroup;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;

/** Servers that forget locks: restarts, and failovers behind a fixed endpoint. */
class RestartAndReplicaTest {

    @AutoClose
    final Rig rig = new Rig();

    @ParameterizedTest
    @EnumSource
    void aRestartGrantsNothingWhileTheOldLeaseIsValidAndTokensRise(Stack stack) throws Exception {
        RedisServer server = rig.server();
        Relay relay = rig.relay(server);
        RedisLock other = rig.lock(stack, server.port());
        if (!stack.isToken()) {
            server.call("SAVE"); // A stale snapshot must fool nobody either.
        }
        LockHandle holder = rig.lock(stack, relay.port()).mutex("k").acquire(Rig.LONG);
        relay.stall();
        server.kill();
        server.launch();
        eventually(() -> String.valueOf(catchThrowable(() -> other.tryLock("k", "id", 1000)))
                .contains("restart-grace"));
        assertWaitsOut(holder, other);
    }

    @ParameterizedTest
    @EnumSource
    void aConnectedHolderHearsOfARestartAtOnce(Client client) throws Exception {
        RedisServer server = rig.server();
        LockHandle holder = rig.lock(Stack.token(client), server.port())
                .mutex("k")
                .expiringAfter(ofMinutes(10))
                .acquire(Rig.LONG);
        server.restart();
        assertThat(Rig.lossOf(holder)).succeedsWithin(ofSeconds(3));
    }

    @ParameterizedTest
    @EnumSource
    void aFirstStartAFlushAndAReconnectCauseNoPause(Client client) {
        RedisServer server = rig.server();
        server.kill();
        RedisLock lock = rig.own(Stack.token(client)
                .lock(rig.template(client, Endpoint.at(server.port())), Rig.QUICK.withRestartGrace(ofMinutes(10))));
        assertThatThrownBy(() -> lock.tryLock("k", "id", 1000))
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContaining("" + server.port());
        server.launch();
        long before = lock.mutex("k").call(ofSeconds(5), Lease::fencingToken);
        server.call("FLUSHALL");
        server.call("CLIENT", "KILL", "TYPE", "normal");
        assertThat(lock.mutex("k").call(Duration.ZERO, Lease::fencingToken)).isGreaterThan(before);
    }

    @ParameterizedTest
    @EnumSource
    void anUnconfirmedGrantIsRefusedAndUndoneAndAConfirmedFailoverCausesNoPause(Stack stack) throws Exception {
        RedisServer primary = rig.server();
        Relay replication = rig.relay(primary);
        RedisServer replica = replicaThrough(replication, primary);
        Relay endpoint = rig.relay(primary);
        RedisLock lock = rig.lock(stack, Endpoint.at(endpoint.port()), Rig.QUICK.withRestartGrace(ofMinutes(10)));
        LockHandle confirmed = lock.mutex("confirmed").renewing(Rig.LONG).acquire(Rig.LONG);
        LockHandle starved = lock.mutex("starved").renewing(ofMillis(900)).acquire(Rig.LONG);

        replication.stall();
        assertThatThrownBy(() -> lock.mutex("k").renewing(Rig.LONG).tryAcquire())
                .isInstanceOf(LockUnavailableException.class);
        assertThatThrownBy(() -> lock.tryLock("id", "id", 30_000)).isInstanceOf(LockUnavailableException.class);
        eventually(
                ofSeconds(5), () -> primary.call("EXISTS", "lock:k", "lock:id").equals(0L));
        assertThat(Rig.lossOf(starved)).succeedsWithin(ofSeconds(1));

        primary.kill();
        replica.call("REPLICAOF", "NO", "ONE");
        endpoint.retarget(replica.port());
        assertThat(lock.mutex("k").call(ofSeconds(5), Lease::isHeld)).isTrue();
        confirmed.close();
    }

    @ParameterizedTest
    @EnumSource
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
    void aNumberOfAcksFailsClosedAndZeroNeverWaits(Client client) {
        RedisServer primary = rig.own(ServerGroup.replicated(1)).servers().get(0);
        Endpoint endpoint = Endpoint.at(primary.port());
        rig.lock(Stack.token(client), endpoint, Rig.QUICK.withReplicaAcks(0));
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
        RedisLock lock = rig.lock(stack, Endpoint.at(link.port()), LockSettings.defaults());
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

    /** Waits until it has run long enough to be told apart from a server that restarted. */
    private RedisServer replicaThrough(Relay replication, RedisServer primary) {
        RedisServer replica = rig.server("replicaof " + RedisServer.HOST + " " + replication.port());
        eventually(() -> primary.onlineReplicas() == 1 && Long.parseLong(replica.info("uptime_in_seconds")) > 2);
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

package io.github.redislock.faults;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Threads.inParallel;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.redislock.LockHandle;
import io.github.redislock.LockSettings;
import io.github.redislock.RedisLock;
import io.github.redislock.support.Contest;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.EveryLock;
import io.github.redislock.support.Occupancy;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.ServerGroup;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Real Sentinel and Cluster failovers, and slot migration, under locks that are in use. */
class FailoverTest {

    /** The grace would outlast every wait here, so these tests also show that the roll call ends each recovery. */
    private static final LockSettings SETTINGS = Rig.ENDLESS_GRACE.withLease(Rig.LONG);

    @AutoClose
    final Rig rig = new Rig();

    @Test
    void sentinelsReplaceAKilledPrimary() throws Exception {
        ServerGroup group = rig.own(ServerGroup.withSentinels(2));
        assertLocksSurvive(
                Endpoint.sentinels(group), () -> group.servers().get(0).kill());
    }

    @Test
    void sentinelsReplaceAPrimaryThatIsStillAlive() throws Exception {
        ServerGroup group = rig.own(ServerGroup.withSentinels(2));
        assertLocksSurvive(Endpoint.sentinels(group), () -> {
            group.failOver();
            eventually(() -> group.sentinels().stream()
                    .noneMatch(any -> any.info("master0")
                            .contains(":" + group.servers().get(0).port())));
        });
    }

    /** The replica that is not promoted goes on acknowledging the old primary for some seconds. */
    @ParameterizedTest
    @EnumSource
    @Tag("thorough")
    void aPlannedFailoverWithTwoReplicasKeepsOneHolderLosesNoLeaseAndNoRelease(Stack stack) throws Exception {
        ServerGroup group = rig.own(ServerGroup.withSentinels(2));
        RedisLock holder = rig.lock(stack, Endpoint.sentinels(group), LockSettings.defaults());
        RedisLock rival = rig.lock(stack, Endpoint.sentinels(group), LockSettings.defaults());
        EveryLock locks = new EveryLock(holder);
        LockHandle releasedMidway = holder.mutex("midway").acquire(Rig.LONG);
        holder.tryLock("midway by id", "id", 60_000);

        try (Contest contest = new Contest("hot", ofMillis(20), holder, rival, rival)) {
            contest.awaitGrants(5);
            group.failOver();
            eventually(() -> group.primaries().size() == 2);
            releasedMidway.close();
            assertThat(holder.releaseLock("midway by id", "id")).isTrue();

            rival.allOf(List.of("midway", "midway by id")).run(ofSeconds(8), lease -> {});
            contest.awaitGrants(20);
            assertThat(contest.losses()).isZero();
        }
        // On a slow machine all that can have happened on the old primary, which would not see the releases to come.
        RedisServer promoted = group.primaries().stream()
                .filter(server -> !server.equals(group.servers().get(0)))
                .findAny()
                .orElseThrow();
        eventually(() -> rival.mutex("moved")
                .call(Rig.LONG, lease -> promoted.call("EXISTS", "lock:moved").equals(1L)));
        locks.assertKeptFrom(rival);
        locks.assertReleasesTo(rival);
    }

    @Test
    @Tag("thorough")
    void aReplicaThatCameBackAtANewAddressDelaysNoPlannedFailover() throws Exception {
        ServerGroup group = rig.own(ServerGroup.withSentinels(1));
        RedisServer primary = group.servers().get(0);

        assertLocksSurvive(Endpoint.sentinels(group), () -> {
            group.servers().get(1).kill();
            RedisServer moved = rig.server("replicaof " + RedisServer.HOST + " " + primary.port());
            eventually(() -> group.sentinels().stream()
                    .allMatch(sentinel -> sentinel.info("master0").contains("slaves=2")));
            group.failOver();
            eventually(() -> group.sentinels().stream()
                    .allMatch(sentinel -> sentinel.info("master0").contains(":" + moved.port())));
        });
    }

    @Test
    void aClusterReplacesAKilledPrimary() throws Exception {
        ServerGroup group = rig.own(ServerGroup.cluster(3, true));
        assertLocksSurvive(
                Endpoint.cluster(group),
                () -> group.servers().get(shardOfKey(group)).kill());
    }

    @Test
    void aClusterSwapsAPrimaryForItsReplica() throws Exception {
        ServerGroup group = rig.own(ServerGroup.cluster(3, true));
        assertLocksSurvive(Endpoint.cluster(group), () -> {
            RedisServer replica = group.servers().get(shardOfKey(group) + 3);
            replica.call("CLUSTER", "FAILOVER");
            eventually(() -> replica.info("role").equals("master"));
        });
    }

    @Test
    void aSlotMigratesWithItsLocks() throws Exception {
        ServerGroup group = rig.own(ServerGroup.cluster(3, false));
        assumeTrue(group.servers().get(0).isAtLeast(6, 2), "it counts errors");
        assertLocksSurvive(Endpoint.cluster(group), () -> {
            RedisServer from = group.servers().get(shardOfKey(group));
            RedisServer to = group.servers().get((shardOfKey(group) + 1) % 3);
            int slot = ((Long) from.call("CLUSTER", "KEYSLOT", "lock:{k}")).intValue();
            group.moveSlot(
                    slot,
                    from,
                    to,
                    () -> eventually(() -> !(from.info("errorstat_TRYAGAIN") + from.info("errorstat_ASK")).isEmpty()));
        });
    }

    /** On both clients at once: held locks stay held, a contended one never overlaps, and both work afterwards. */
    private void assertLocksSurvive(Endpoint endpoint, Runnable fault) throws Exception {
        List<RedisLock> locks = List.of(
                rig.lock(Stack.TOKEN_LETTUCE, endpoint, SETTINGS), rig.lock(Stack.TIMESTAMP_JEDIS, endpoint, SETTINGS));
        List<LockHandle> held = List.of(
                locks.get(0).mutex("{k}0").acquire(Rig.LONG),
                locks.get(1).mutex("{k}1").acquire(Rig.LONG));
        Occupancy occupancy = new Occupancy();
        List<Long> tokens = Collections.synchronizedList(new ArrayList<>());
        AtomicBoolean faultDone = new AtomicBoolean();
        inParallel(3, thread -> {
            if (thread == 2) {
                try {
                    eventually(() -> occupancy.visits() > 10);
                    fault.run();
                } finally {
                    faultDone.set(true);
                }
                return;
            }
            for (int after = 0; after < 20; after += faultDone.get() ? 1 : 0) {
                locks.get(thread).mutex("{k}hot").renewing(Rig.LEASE).run(ofSeconds(60), lease -> {
                    tokens.add(lease.fencingToken());
                    occupancy.visit();
                });
            }
        });
        assertThat(occupancy.most()).isOne();
        assertThat(tokens).isSorted().doesNotHaveDuplicates();
        assertThat(locks.get(0).mutex("{k}1").tryAcquire()).isEmpty();
        assertThat(locks.get(1).mutex("{k}0").tryAcquire()).isEmpty();
        held.forEach(LockHandle::close);
    }

    private static int shardOfKey(ServerGroup group) {
        return (int) ((Long) group.servers().get(0).call("CLUSTER", "KEYSLOT", "{k}") * 3 / 16_384);
    }
}

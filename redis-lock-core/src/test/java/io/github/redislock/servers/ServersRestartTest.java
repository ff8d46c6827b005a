package io.github.redislock.servers;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.LockHandle;
import io.github.redislock.RedisLock;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.EveryLock;
import io.github.redislock.support.Rig;
import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.Relay;
import io.github.redislock.testkit.service.Service;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A server behind a proxy, or of another product, that comes back without its locks. */
class ServersRestartTest {

    /** Enough that every shard has some. */
    private static final List<String> SPREAD =
            IntStream.range(0, 32).mapToObj(number -> "spread " + number).toList();

    @AutoClose
    final Rig rig = new Rig();

    @ParameterizedTest
    @EnumSource
    void holdersKeepEveryKindOfLockThroughAnEmptyRestartOfEachShard(Setup setup) throws Exception {
        restartEachShard(setup, false);
    }

    @ParameterizedTest
    @EnumSource
    @Tag("thorough")
    void holdersKeepEveryKindOfLockThroughAStaleSnapshotOfEachShard(Setup setup) throws Exception {
        restartEachShard(setup, true);
    }

    @ParameterizedTest
    @EnumSource
    @Tag("thorough")
    void aHolderThatIsCutOffIsToldBeforeAnyoneElseAcquires(Setup setup) {
        Service service = setup.start(rig);
        Relay relay = rig.own(new Relay(service.port()));
        RedisLock rival = setup.lock(rig, Setup.endpoint(service), Rig.QUICK);
        service.shards().forEach(shard -> shard.call("SAVE"));
        EveryLock locks = new EveryLock(setup.lock(rig, Setup.endpoint(service, relay.port()), Rig.QUICK));

        relay.stall();
        service.shards().forEach(shard -> service.restart(shard, !setup.stack.isToken()));

        locks.assertToldBefore(rival);
        relay.refuse(); // So that closing the holder waits for nothing.
    }

    private void restartEachShard(Setup setup, boolean fromSnapshot) throws Exception {
        Service service = setup.start(rig);
        Endpoint endpoint = Setup.endpoint(service);
        RedisLock rival = setup.lock(rig, endpoint, Rig.ENDLESS_GRACE);
        RedisLock holder = setup.lock(rig, endpoint, Rig.ENDLESS_GRACE);
        for (RedisServer shard : service.shards()) {
            // After the last recovery, so that the snapshot lacks nothing but the locks.
            shard.call("SAVE");
            String prefix = service.shards().indexOf(shard) + " ";
            EveryLock locks = new EveryLock(holder, prefix);
            LockHandle spread = holder.allOf(SPREAD).acquire(Rig.LONG);
            List<String> lost = SPREAD.stream()
                    .filter(key -> shard.call("EXISTS", "lock:" + key).equals(1L))
                    .toList();

            service.restart(shard, fromSnapshot);

            assertThat(lost).isNotEmpty().noneMatch(key -> Rig.takes(rival, key));
            locks.assertKeptFrom(rival);
            assertThat(lost).allMatch(key -> rival.mutex(key).tryAcquire().isEmpty());
            locks.assertReleasesTo(rival);
            spread.close();
        }
    }
}

package io.github.redislock.faults;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Conditions.throughout;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.redislock.LockHandle;
import io.github.redislock.LockLostException;
import io.github.redislock.RedisLock;
import io.github.redislock.support.Client;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.RedisServer;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A JVM that is stopped, copied and restored, as CRaC and SnapStart do. */
class SnapshotTest {

    @AutoClose
    final Rig rig = new Rig();

    final RedisServer server = rig.server();

    @ParameterizedTest
    @EnumSource
    void disconnectingClosesEverySocketAndResumingTakesANewIdentity(Client client) {
        RedisLock lock = rig.lock(Stack.token(client), server.port());
        lock.tryLock("kept", "id", 60_000);
        String before = processOf(ownerOfNext(lock));

        Rig.admin(lock).drain().join();
        Rig.admin(lock).disconnect();

        eventually(() -> server.info("connected_clients").equals("1"));
        throughout(ofMillis(1500), () -> server.info("connected_clients").equals("1"));
        Rig.admin(lock).resume();
        assertThat(processOf(ownerOfNext(lock))).isNotEqualTo(before);
        assertThat(lock.releaseLock("kept", "id")).isTrue();
    }

    @ParameterizedTest
    @EnumSource
    void aCallAfterDisconnectingConnectsAgain(Client client) {
        RedisLock lock = rig.lock(Stack.token(client), server.port());

        Rig.admin(lock).disconnect();

        assertThat(lock.tryLock("k", "id", 1000)).isTrue();
    }

    /** Two copies that nobody told would count on from the same number. */
    @Test
    void ownerIdsDoNotFollowFromTheStateOfAMomentAgo() {
        RedisLock lock = rig.lock(Stack.TOKEN_JEDIS, server.port());
        long before = sequenceOf(ownerOfNext(lock));

        eventually(ofSeconds(1), () -> Math.abs(sequenceOf(ownerOfNext(lock)) - before) > 1_000_000);
    }

    private String ownerOfNext(RedisLock lock) {
        return lock.mutex("k").call(Duration.ZERO, lease -> (String) server.call("GET", "lock:k"));
    }

    private static String processOf(String owner) {
        return owner.substring(0, owner.lastIndexOf('|'));
    }

    private static long sequenceOf(String owner) {
        return Long.parseLong(owner.substring(owner.lastIndexOf('|') + 1));
    }

    @Test
    void aLeaseThatIsHeldAcrossADisconnectIsLost() {
        RedisLock lock = rig.lock(Stack.TOKEN_JEDIS, server.port());
        LockHandle handle = lock.mutex("k").tryAcquire().orElseThrow();

        lock.admin().disconnect();

        assertThatThrownBy(handle::close).isInstanceOf(LockLostException.class).hasMessageContaining("disconnected");
    }
}

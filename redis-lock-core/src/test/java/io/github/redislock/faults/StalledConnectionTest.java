package io.github.redislock.faults;

import static io.github.redislock.testkit.Conditions.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.LockHandle;
import io.github.redislock.LockSettings;
import io.github.redislock.RedisLock;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.Relay;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** One connection of a pool stops answering, while the others work. */
class StalledConnectionTest {

    @AutoClose
    final Rig rig = new Rig();

    @Test
    void otherKeysGoOnEvenAfterASlowReply() {
        RedisServer server = rig.server();
        Relay relay = rig.relay(server);
        RedisLock lock = rig.lock(
                Stack.TOKEN_JEDIS,
                Endpoint.at(relay.port()),
                Rig.DEFAULTS.withTransport(LockSettings.Transport.PORTABLE));
        // A server that has never answered quickly counts as distant, and is sent several batches anyway.
        for (int i = 0; i < 5000; i++) {
            lock.mutex("warm").acquireAsync(Rig.LONG).join().close();
        }
        server.call("CLIENT", "PAUSE", 20);
        lock.mutex("slow").acquireAsync(Rig.LONG).join();
        relay.holdBack("stuck");
        CompletableFuture<LockHandle> stuck = lock.mutex("stuck").acquireAsync(Rig.LONG);
        eventually(relay::sprung);

        LockHandle free = lock.mutex("free").acquireAsync(Duration.ZERO).join();

        assertThat(free.isHeld()).isTrue();
        assertThat(stuck).isNotDone();
        relay.heal();
    }
}

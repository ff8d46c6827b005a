package io.github.redislock.faults;

import static io.github.redislock.testkit.Conditions.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.LockHandle;
import io.github.redislock.support.Disguise;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.Relay;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A release that the factory's client sends a second time, to a server that has evicted all it can in between. */
class RepeatedReleaseTest {

    @AutoClose
    final Rig rig = new Rig();

    final RedisServer server = rig.server("maxmemory 100mb", "maxmemory-policy volatile-lru");
    final Relay link = rig.relay(server);

    @ParameterizedTest
    @EnumSource(names = {"TOKEN_LETTUCE", "TIMESTAMP_LETTUCE"})
    void isNotTakenForALoss(Stack stack) throws InterruptedException {
        LockHandle held = rig.lock(Disguise.WRAPPER, stack, Endpoint.at(link.port()), Rig.DEFAULTS)
                .mutex("k")
                .acquire(Rig.LONG);
        link.stallReplies();
        CompletableFuture<Void> released = held.closeAsync();
        eventually(() -> server.call("EXISTS", "lock:k").equals(0L));

        evictAndReconnect();

        assertThat(released).succeedsWithin(Rig.LONG);
    }

    private void evictAndReconnect() {
        server.call("CONFIG", "SET", "maxmemory", 1);
        server.call("CONFIG", "SET", "maxmemory", "100mb");
        link.cut();
        link.heal();
    }
}

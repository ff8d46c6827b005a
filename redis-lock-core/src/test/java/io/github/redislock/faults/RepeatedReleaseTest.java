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
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A release that the factory's client sends a second time, to a server that has evicted all it can in between. */
class RepeatedReleaseTest {

    @AutoClose
    final Rig rig = new Rig();

    @ParameterizedTest
    @CsvSource({
        "WRAPPER, TOKEN_LETTUCE, false",
        "WRAPPER, TIMESTAMP_LETTUCE, false",
        "WRAPPER, TOKEN_LETTUCE, true",
        "REFRESH_SCOPE, TOKEN_LETTUCE, false"
    })
    void isNotTakenForALoss(Disguise disguise, Stack stack, boolean behindAProxy) throws InterruptedException {
        List<RedisServer> servers = Stream.generate(
                        () -> rig.server("maxmemory 100mb", "maxmemory-policy volatile-lru"))
                .limit(behindAProxy ? 2 : 1)
                .toList();
        Relay link = rig.own(new Relay(
                behindAProxy
                        ? rig.proxy(servers.get(0), servers.get(1)).port()
                        : servers.get(0).port()));
        LockHandle held = rig.lock(disguise, stack, Endpoint.at(link.port()), Rig.DEFAULTS)
                .mutex("k")
                .acquire(Rig.LONG);
        link.stallReplies();
        CompletableFuture<Void> released = held.closeAsync();
        eventually(() -> servers.stream()
                .allMatch(server -> server.call("EXISTS", "lock:k").equals(0L)));

        servers.forEach(RepeatedReleaseTest::evict);
        link.cut();
        link.heal();

        assertThat(released).succeedsWithin(Rig.LONG);
    }

    private static void evict(RedisServer server) {
        server.call("CONFIG", "SET", "maxmemory", 1);
        server.call("CONFIG", "SET", "maxmemory", "100mb");
    }
}

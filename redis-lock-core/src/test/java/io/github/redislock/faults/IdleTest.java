package io.github.redislock.faults;

import static io.github.redislock.testkit.Conditions.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.support.Client;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.Relay;
import io.github.redislock.testkit.ServerGroup;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What a process that takes no lock shows and sends. */
class IdleTest {

    @AutoClose
    final Rig rig = new Rig();

    @ParameterizedTest
    @EnumSource
    void itsConnectionsAreNamedOnServersAndSentinels(Client client) {
        ServerGroup group = rig.own(ServerGroup.withSentinels(0));
        rig.lock(Stack.token(client), Endpoint.sentinels(group), Rig.DEFAULTS.withApplicationName("web shop"));

        eventually(() -> named(group.servers().get(0)) == 2
                && group.sentinels().stream().allMatch(sentinel -> named(sentinel) == 1));
    }

    /** With a replica, since the address is then confirmed in earnest. Two heartbeats are due in a second. */
    @ParameterizedTest
    @EnumSource
    @Tag("thorough")
    void itSendsNoScriptsTextAndUnderAKilobyteForEachHeartbeat(Client client) {
        RedisServer server = rig.own(ServerGroup.replicated(1)).servers().get(0);
        Relay relay = rig.relay(server);
        rig.lock(Stack.token(client), Endpoint.at(relay.port()), Rig.DEFAULTS);
        AtomicInteger texts = relay.count("redis.call");
        AtomicInteger heartbeats = relay.count("NEWCOMER");
        long before = relay.bytesSent();

        eventually(() -> heartbeats.get() >= 10);

        assertThat(texts).hasValue(0);
        assertThat((relay.bytesSent() - before) / heartbeats.get()).isLessThan(1000);
    }

    private static long named(RedisServer server) {
        return server.call("CLIENT", "LIST")
                .toString()
                .lines()
                .filter(line -> line.contains(" name=redis-lock:rl1|web_shop|"))
                .count();
    }
}

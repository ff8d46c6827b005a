package io.github.redislock.faults;

import static io.github.redislock.testkit.Conditions.eventually;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import ch.qos.logback.classic.spi.ILoggingEvent;
import io.github.redislock.LockAdmin;
import io.github.redislock.LockListener;
import io.github.redislock.RedisLock;
import io.github.redislock.support.Client;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.Relay;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** What an operator sees of the lock's health, and of a recovery. */
class StatusTest {

    @AutoClose
    final Rig rig = new Rig();

    final RedisServer server = rig.server();
    final List<String> events = new CopyOnWriteArrayList<>();
    final LockListener listener = new LockListener() {
        @Override
        public void recoveryBegan(String cause) {
            events.add(cause);
        }

        @Override
        public void recoveryEnded(Duration length, List<LockAdmin.Party> absent) {
            events.add((length.toSeconds() >= 9 ? "in full" : "early") + " without "
                    + absent.stream().map(LockAdmin.Party::application).toList());
        }
    };

    @ParameterizedTest
    @EnumSource
    void itFollowsAnOutageAndARecoveryThatOneProcessDoesNotAnswer(Client client) {
        List<ILoggingEvent> log = rig.log();
        LockAdmin admin = rig.lock(Stack.token(client), Endpoint.at(server.port()), Rig.DEFAULTS)
                .admin();
        Relay relay = rig.relay(server);
        rig.lock(Stack.token(client), Endpoint.at(relay.port()), Rig.DEFAULTS.withApplicationName("billing"));
        relay.refuse();

        server.kill();
        eventually(() -> admin.status().obstacle().orElse("").contains("cannot be used"));
        server.launch();
        eventually(() -> admin.status().obstacle().orElse("").contains("recovering, because it restarted"));
        admin.addListener(listener);
        eventually(() -> admin.status().obstacle().isEmpty() && events.size() == 2);

        assertThat(events)
                .containsExactly("it restarted or was replaced, and has no data", "in full without [billing]");
        assertThat(admin.status().protections().get("lastRecovery")).contains("restarted", "billing");
        assertThat(log)
                .map(ILoggingEvent::getFormattedMessage)
                .filteredOn(line -> line.startsWith("Redis at " + RedisServer.HOST + ":" + server.port() + " "))
                .satisfiesExactly(
                        began -> assertThat(began).contains("because it restarted"),
                        ended -> assertThat(ended).containsPattern("recovery of \\d+ ms.*did not answer.*billing"));
    }

    @ParameterizedTest
    @CsvSource({"false, early", "true, in full"})
    void oneProcessThatWantsTheFullGraceGetsItForAll(boolean fullGrace, String length) {
        rig.lock(Stack.TOKEN_JEDIS, Endpoint.at(server.port()), Rig.DEFAULTS)
                .admin()
                .addListener(listener);
        rig.lock(Stack.TOKEN_JEDIS, Endpoint.at(server.port()), Rig.DEFAULTS.withFullGrace(fullGrace));

        server.restart();

        eventually(() -> events.size() == 2);
        assertThat(events).contains(length + " without []");
    }

    @Test
    void itNamesTheProtectionsInForce() {
        server.call("CONFIG", "SET", "maxmemory-policy", "volatile-lru");
        server.call("CONFIG", "SET", "maxmemory", "100mb");
        List<ILoggingEvent> log = rig.log();

        RedisLock lock =
                rig.lock(Stack.TOKEN_JEDIS, Endpoint.at(server.port()), Rig.QUICK.withRestartGrace(ofMillis(1234)));

        assertThat(lock.admin().status().protections())
                .containsEntry("replicaAcks", "0")
                .containsEntry("evictionLedger", "in use")
                .containsEntry("restartGrace", "10000 ms");
        assertThat(log).anyMatch(event -> event.getFormattedMessage().contains("restart-grace of 1234 ms is ignored"));
    }

    /** A refused heartbeat also ends its connection, and the next attempt to connect has not failed yet. */
    @Test
    void aRefusalIsGivenAsTheReasonAtEveryMoment() {
        RedisServer refusing = rig.server();
        assumeTrue(refusing.isAtLeast(7, 0), "its scripts obey min-replicas-to-write");
        LockAdmin admin = rig.lock(Stack.TOKEN_LETTUCE, refusing.port()).admin();

        for (int round = 0; round < 5; round++) {
            eventually(() -> admin.status().obstacle().isEmpty());
            refusing.call("CONFIG", "SET", "min-replicas-to-write", 1);
            for (long start = System.nanoTime(); Rig.since(start).toMillis() < 300; ) {
                assertThat(admin.status().obstacle().orElseThrow()).contains("NOREPLICAS");
            }
            refusing.call("CONFIG", "SET", "min-replicas-to-write", 0);
        }
    }
}

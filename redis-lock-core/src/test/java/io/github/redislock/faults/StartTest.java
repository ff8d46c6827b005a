package io.github.redislock.faults;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Conditions.throughout;
import static io.github.redislock.testkit.Threads.inThread;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ch.qos.logback.classic.spi.ILoggingEvent;
import io.github.redislock.Lease;
import io.github.redislock.LockSettings;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.RedisLock;
import io.github.redislock.support.Client;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.Relay;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** A process that starts, joins and leaves. */
class StartTest {

    @AutoClose
    final Rig rig = new Rig();

    final RedisServer server = rig.server();
    final Endpoint endpoint = Endpoint.at(server.port());

    @ParameterizedTest
    @EnumSource
    void besideAYoungServerItWaitsUntilThatIsAsOldAsTheGraceAndSaysWhy(Client client) {
        List<ILoggingEvent> log = rig.log();

        RedisLock lock = rig.newcomer(Stack.token(client), endpoint, LockSettings.defaults());

        assertThat(Long.parseLong(server.info("uptime_in_seconds"))).isGreaterThanOrEqualTo(10);
        assertThat(lock.tryLock("k", "id", 1000)).isTrue();
        assertThat(log)
                .map(ILoggingEvent::getFormattedMessage)
                .filteredOn(line -> line.contains(":" + server.port()) && line.contains("lock.assume-new-redis"))
                .hasSize(1);
    }

    @Test
    @Tag("thorough")
    void besideAnOldServerItNeedsNoRecovery() {
        eventually(() -> Long.parseLong(server.info("uptime_in_seconds")) > 11);

        RedisLock lock = rig.newcomer(Stack.TOKEN_JEDIS, endpoint, LockSettings.defaults());

        assertThat(lock.admin().status().protections()).containsEntry("lastRecovery", "none");
        assertThat(lock.tryLock("k", "id", 1000)).isTrue();
    }

    @ParameterizedTest
    @EnumSource
    void assumingANewRedisExcusesTheFirstStartAndNoRestart(Client client) {
        server.kill();
        RedisLock lock = rig.newcomer(Stack.token(client), endpoint, Rig.ENDLESS_GRACE);
        assertThatThrownBy(() -> lock.tryLock("k", "id", 1000))
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContaining("" + server.port());
        server.launch();
        lock.mutex("k").run(Rig.LONG, lease -> {});
        Relay relay = rig.relay(server);
        rig.lock(Stack.token(client), Endpoint.at(relay.port()), Rig.DEFAULTS);
        relay.refuse();

        server.restart();

        throughout(ofSeconds(3), () -> !Rig.takes(lock, "k"));
        relay.heal();
        assertThat(lock.mutex("k").call(Rig.LONG, Lease::isHeld)).isTrue();
    }

    @Test
    @Tag("thorough")
    void aMemberThatIsSilentDelaysAJoin() {
        Relay relay = rig.relay(server);
        rig.lock(Stack.TOKEN_JEDIS, relay.port());
        relay.refuse();

        CompletableFuture<RedisLock> newcomer =
                inThread(() -> rig.newcomer(Stack.TOKEN_LETTUCE, endpoint, Rig.DEFAULTS));

        throughout(ofSeconds(7), () -> !newcomer.isDone());
        assertThat(newcomer.join().tryLock("k", "id", 1000)).isTrue();
    }

    @ParameterizedTest
    @EnumSource(names = {"DIRECT", "PORTABLE"})
    void aProcessThatHasClosedIsNotWaitedFor(LockSettings.Transport transport) {
        LockSettings settings = Rig.ENDLESS_GRACE.withTransport(transport);
        RedisLock stays = rig.lock(Stack.TOKEN_JEDIS, endpoint, settings);
        rig.lock(Stack.TOKEN_LETTUCE, endpoint, settings).close();
        rig.lock(Stack.TOKEN_JEDIS, endpoint, settings).admin().disconnect();
        rig.lock(Stack.TOKEN_JEDIS, endpoint, settings); // It has joined once the first has a list without those.

        server.restart();

        assertThat(stays.mutex("k").call(Rig.LONG, Lease::isHeld)).isTrue();
    }

    /** Each step is answered in time, but all of them together take longer than one call may. */
    @ParameterizedTest
    @EnumSource
    @Tag("thorough")
    void aProcessThatIsSlowToConnectIsNotReadyUntilItsFirstCallWillSucceed(Client client) {
        Relay relay = rig.relay(server);
        relay.delay(ofMillis(500));

        RedisLock lock = rig.newcomer(Stack.token(client), Endpoint.at(relay.port()), Rig.DEFAULTS);

        relay.delay(Duration.ZERO);
        assertThat(lock.tryLock("k", "id", 1000)).isTrue();
    }

    @ParameterizedTest
    @CsvSource({"LETTUCE, DIRECT", "JEDIS, DIRECT", "LETTUCE, PORTABLE"})
    void aSilentServerDoesNotHoldUpTheStart(Client client, LockSettings.Transport transport) {
        Relay relay = rig.relay(server);
        relay.stall();

        assertThat(inThread(() -> rig.newcomer(
                        Stack.token(client), Endpoint.at(relay.port()), Rig.QUICK.withTransport(transport))))
                .succeedsWithin(Rig.LONG);
        // Spring's connection factory cannot stop while it is still connecting.
        relay.refuse();
    }
}

package io.github.redislock.faults;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Conditions.throughout;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.Lease;
import io.github.redislock.LockHandle;
import io.github.redislock.LockSettings;
import io.github.redislock.RedisLock;
import io.github.redislock.support.Client;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.EveryLock;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.Relay;
import io.github.redislock.testkit.ServerClock;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A server whose time of day is set forward or back. */
@EnabledIf("io.github.redislock.testkit.ServerClock#isAvailable")
class ClockJumpTest {

    @AutoClose
    final Rig rig = new Rig();

    final ServerClock clock = rig.own(new ServerClock());
    final RedisServer server = rig.own(RedisServer.start(clock));

    @ParameterizedTest
    @EnumSource
    void holdersKeepTheirLocksWhenAJumpExpiresEveryKey(Stack stack) {
        RedisLock rival = rig.lock(stack, server.port());
        EveryLock locks = new EveryLock(rig.lock(stack, server.port()));

        clock.setAhead(Duration.ofHours(1));

        assertThat(Rig.takes(rival, "MUTEX")).isFalse();
        locks.assertKeptFrom(rival);
        locks.assertReleasesTo(rival);
    }

    @ParameterizedTest
    @EnumSource
    @Tag("thorough")
    void aHolderThatIsCutOffDuringAJumpIsToldFirst(Client client) {
        Relay relay = rig.relay(server);
        RedisLock rival = rig.lock(Stack.token(client), server.port());
        EveryLock locks = new EveryLock(rig.lock(Stack.token(client), relay.port()));

        relay.stall();
        clock.setAhead(Duration.ofHours(1));

        locks.assertToldBefore(rival);
    }

    @ParameterizedTest
    @EnumSource
    void aStepBackPausesNothing(Client client) {
        RedisLock lock = rig.lock(Stack.token(client), server.port());
        EveryLock locks = new EveryLock(lock);

        clock.setAhead(Duration.ofHours(-1));

        throughout(ofSeconds(1), () -> lock.mutex("k").call(ofMillis(300), Lease::isHeld) && locks.allHeld());
    }

    @ParameterizedTest
    @EnumSource
    void tokensRiseAcrossAnEmptyRestartWithTheClockSetBack(Client client) {
        RedisLock lock = rig.lock(Stack.token(client), server.port());
        long before = lock.mutex("k").call(Rig.LONG, Lease::fencingToken);

        server.kill();
        clock.setAhead(Duration.ofHours(-1));
        server.restart();

        assertThat(lock.mutex("k").call(Rig.LONG, Lease::fencingToken)).isGreaterThan(before);
    }

    /** The taker has missed a restart, and its lock looks like the later one. The holder replays first. */
    @Test
    @Tag("thorough")
    void aNamedLockFromBeforeAStepBackDoesNotReplaceALeaseThatWasReplayed() throws InterruptedException {
        Relay relay = rig.relay(server);
        RedisLock taker = rig.lock(Stack.TOKEN_LETTUCE, Endpoint.at(relay.port()), Rig.DEFAULTS);
        taker.tryLock("k", "id", 60_000);
        relay.refuse();
        server.kill();
        clock.setAhead(Duration.ofHours(-1));
        server.restart();
        RedisLock holder = rig.lock(Stack.TOKEN_JEDIS, Endpoint.at(server.port()), Rig.DEFAULTS.withFullGrace(true));
        LockHandle lease = holder.mutex("k").renewing(Rig.LONG).acquire(Rig.LONG);
        server.restart();
        eventually(() -> server.call("EXISTS", "lock:k").equals(1L));

        relay.heal();

        taker.mutex("back").run(Rig.LONG, any -> {});
        assertThat(taker.releaseLock("k", "id")).isFalse();
        lease.close();
    }

    @ParameterizedTest
    @EnumSource
    void aSmallStepIsRecoveredFromByRollCall(Client client) {
        RedisLock rival = rig.lock(Stack.token(client), Endpoint.at(server.port()), Rig.ENDLESS_GRACE);
        EveryLock locks =
                new EveryLock(rig.lock(Stack.timestamp(client), Endpoint.at(server.port()), Rig.ENDLESS_GRACE));

        clock.setAhead(ofMillis(150));

        eventually(
                () -> rival.admin().status().protections().get("lastRecovery").contains("clock"));
        locks.assertKeptFrom(rival);
        locks.assertReleasesTo(rival);
    }

    @Test
    @Tag("thorough")
    void aNewProcessTakesNothingFromAHolderThatIsCutOffDuringAJump() {
        Relay relay = rig.relay(server);
        EveryLock locks = new EveryLock(rig.lock(Stack.TOKEN_JEDIS, Endpoint.at(relay.port()), Rig.DEFAULTS));
        relay.stall();

        clock.setAhead(Duration.ofHours(1));

        locks.assertToldBefore(rig.newcomer(Stack.TOKEN_LETTUCE, Endpoint.at(server.port()), LockSettings.defaults()));
    }
}

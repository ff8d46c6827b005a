package io.github.redislock.faults;

import static io.github.redislock.testkit.Conditions.eventually;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.redislock.LockSettings;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.RedisLock;
import io.github.redislock.support.AnyKind;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.Relay;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Commands that reach Redis after their sender has given up on them and moved on. */
class LateCommandTest {

    @AutoClose
    final Rig rig = new Rig();

    final RedisServer server = rig.server();
    final Relay relay = rig.relay(server);

    @ParameterizedTest
    @CsvSource({"TOKEN_LETTUCE, 500", "TOKEN_JEDIS, 150", "TIMESTAMP_LETTUCE, 150", "TIMESTAMP_JEDIS, 500"})
    @Tag("thorough")
    void aLateCopyOfAnyCommandDoesNothing(Stack stack, int lateness) {
        RedisLock lock = rig.lock(stack, Endpoint.at(relay.port()), LockSettings.defaults());

        lock.tryLock("k", "id", 60_000);
        late(
                "release",
                lateness,
                () -> assertThat(lock.releaseLock("k", "id") && lock.tryLock("k", "id", 60_000))
                        .isTrue());
        assertThat(lock.releaseLock("k", "id")).isTrue();

        late(
                "_take",
                lateness,
                () -> assertThat(lock.tryLock("k", "id", 60_000) && lock.releaseLock("k", "id"))
                        .isTrue());
        assertThat(server.call("EXISTS", "lock:k")).isEqualTo(0L);

        for (AnyKind kind : AnyKind.values()) {
            late("_take", lateness, () -> kind.of(lock, "k").run(Rig.LONG, lease -> {}));
            assertThat(server.call("EXISTS", "lock:k", "lock:!k")).isEqualTo(0L);
        }

        late(
                "_extend",
                lateness,
                () -> lock.mutex("k")
                        .renewing(ofMillis(1800))
                        .holdingAtLeast(ofMinutes(1))
                        .run(Rig.LONG, lease -> eventually(relay::sprung)));
        eventually(ofSeconds(1), () -> (Long) server.call("PTTL", "lock:k") > 50_000);
    }

    @ParameterizedTest
    @EnumSource
    void anAcquireThatArrivesAfterItsWithdrawalTakesNothing(Stack stack) {
        RedisLock lock = rig.lock(stack, relay.port());
        RedisServer down = rig.server();
        down.kill();
        relay.redirect(down.port()); // So that it cannot simply be sent again.

        late("_take", 1500, () -> {
            assertThatThrownBy(() -> lock.tryLock("k", "id", 60_000)).isInstanceOf(LockUnavailableException.class);
            relay.redirect(server.port());
        });

        assertThat(server.call("EXISTS", "lock:k")).isEqualTo(0L);
    }

    @ParameterizedTest
    @EnumSource
    void aRetriedReleaseSparesALaterLockWithTheSameId(Stack stack) {
        RedisLock lock = rig.lock(stack, relay.port());
        RedisLock other = rig.lock(stack, server.port());
        lock.tryLock("k", "job", 500);
        lock.tryLock("last", "job", 60_000);
        relay.refuse();
        assertThatThrownBy(() -> lock.releaseLock("k", "job")).isInstanceOf(LockUnavailableException.class);
        assertThatThrownBy(() -> lock.releaseLock("last", "job")).isInstanceOf(LockUnavailableException.class);
        eventually(() -> other.tryLock("k", "job", 30_000));

        relay.heal();
        eventually(() -> server.call("EXISTS", "lock:last").equals(0L));
        lock.close(); // Waits for any release that is still under way.

        assertThat(other.releaseLock("k", "job")).isTrue();
    }

    /** Runs calls, of which the first that sends {@code command} has its connection broken, and awaits that copy. */
    private void late(String command, int millis, Runnable calls) {
        relay.cutAndDeliverLate(command, ofMillis(millis));
        calls.run();
        assertThat(relay.sprung()).isTrue();
        eventually(() -> !relay.isDeliveringLate());
    }
}

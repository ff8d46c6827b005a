package io.github.redislock.faults;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Conditions.throughout;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.redislock.Lease;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.RedisLock;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.Relay;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A named lock that one process took and another extended, through a restart. Both of them remember it. */
class ExtendedLockTest {

    private static final long MINUTE = 60_000;
    private static final long HOUR = 60 * MINUTE;

    @AutoClose
    final Rig rig = new Rig();

    final RedisServer server = rig.server();
    final Relay takersLink = rig.relay(server);
    final Relay extendersLink = rig.relay(server);
    final RedisLock taker = process(Stack.TOKEN_LETTUCE, takersLink.port());
    final RedisLock extender = process(Stack.TIMESTAMP_JEDIS, extendersLink.port());
    final RedisLock observer = process(Stack.TOKEN_JEDIS, server.port());

    @ParameterizedTest
    @CsvSource({"true, true", "true, false", "false, true", "false, false"})
    void theLatestExpirySurvivesWhoeverReplaysFirst(boolean takerFirst, boolean fromSnapshot) {
        List.of("longer", "own longer").forEach(key -> taker.tryLock(key, "id", MINUTE));
        List.of("shorter", "own shorter").forEach(key -> taker.tryLock(key, "id", HOUR));
        server.call("SAVE");
        extender.extendLock("longer", "id", HOUR);
        extender.extendLock("shorter", "id", MINUTE);
        taker.extendLock("own longer", "id", HOUR);
        taker.extendLock("own shorter", "id", MINUTE);

        restart(takerFirst, fromSnapshot);

        assertThat(List.of("longer", "own longer")).allMatch(key -> millisLeft(key) > HOUR - MINUTE);
        assertThat(List.of("shorter", "own shorter")).allMatch(key -> millisLeft(key) <= MINUTE + 1);
        assertThat(List.of("longer", "own longer", "shorter", "own shorter"))
                .allMatch(key -> taker.releaseLock(key, "id"));
    }

    @ParameterizedTest
    @CsvSource({"true, true", "true, false", "false, true", "false, false"})
    void neitherBringsBackOneThatWasReleasedOrCutShort(boolean takerFirst, boolean fromSnapshot) {
        Map<String, RedisLock> releasers = Map.of("by taker", taker, "by extender", extender, "by third", observer);
        releasers.keySet().forEach(key -> taker.tryLock(key, "id", HOUR));
        List.of("cut", "own cut").forEach(key -> taker.tryLock(key, "id", HOUR));
        server.call("SAVE");
        extender.extendLock("cut", "id", 1);
        taker.extendLock("own cut", "id", 1);
        releasers.forEach((key, releaser) -> {
            extender.extendLock(key, "id", 2 * HOUR);
            assertThat(releaser.releaseLock(key, "id")).isTrue();
        });

        restart(takerFirst, fromSnapshot);

        assertThat(observer.admin().list(10).locks()).isEmpty();
    }

    @Test
    void theFirstExpiryStillHoldsIfTheExtenderHasGone() {
        taker.tryLock("k", "id", MINUTE);
        extender.extendLock("k", "id", HOUR);
        extender.close();

        throughout(ofSeconds(4), () -> taker.holderOf("k").isPresent()); // Meanwhile the taker checks its lock.

        server.restart();

        awaitRecovery();
        assertThat(observer.holderOf("k")).contains("id");
    }

    @Test
    void aReleaseDuringTheRecoveryStandsThoughTheExtenderReplaysLater() {
        taker.tryLock("k", "id", MINUTE);
        extender.extendLock("k", "id", HOUR);
        extendersLink.refuse();
        server.restart();
        eventually(() -> server.call("EXISTS", "lock:k").equals(1L));
        eventually(() -> catchThrowable(() -> taker.releaseLock("k", "id")) == null);

        extendersLink.heal();

        assertThat(observer.mutex("k").call(ofSeconds(10), Lease::isHeld)).isTrue();
    }

    @Test
    void nobodyIsToldThatAKeyIsFreeBeforeItsLockHasBeenPutBack() {
        taker.tryLock("k", "id", MINUTE);
        takersLink.refuse();
        server.restart();
        eventually(() -> observer.admin().status().obstacle().orElse("").contains("recovering"));

        assertThatThrownBy(() -> observer.holderOf("k")).isInstanceOf(LockUnavailableException.class);
        assertThatThrownBy(() -> observer.extendLock("k", "id", HOUR)).isInstanceOf(LockUnavailableException.class);
    }

    private void restart(boolean takerFirst, boolean fromSnapshot) {
        RedisLock first = takerFirst ? taker : extender;
        Relay late = takerFirst ? extendersLink : takersLink;
        first.tryLock("sign", "id", MINUTE);
        late.refuse();
        if (fromSnapshot) {
            server.restartFromSnapshot();
        } else {
            server.restart();
        }
        eventually(() -> server.call("EXISTS", "lock:sign").equals(1L));
        late.heal();
        awaitRecovery();
        observer.releaseLock("sign", "id");
    }

    private void awaitRecovery() {
        observer.mutex("new").run(Rig.LONG, lease -> {});
    }

    private long millisLeft(String key) {
        return observer.admin().describe(key).orElseThrow().millisLeft();
    }

    private RedisLock process(Stack stack, int port) {
        return rig.lock(stack, Endpoint.at(port), Rig.ENDLESS_GRACE);
    }
}

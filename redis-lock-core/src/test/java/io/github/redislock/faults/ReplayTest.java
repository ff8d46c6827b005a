package io.github.redislock.faults;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Conditions.throughout;
import static io.github.redislock.testkit.Threads.inThread;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.Lease;
import io.github.redislock.LockHandle;
import io.github.redislock.LockSettings;
import io.github.redislock.RedisLock;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.EveryLock;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.Relay;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a replay brings back, and what it must not. */
class ReplayTest {

    private static final Duration HALF_AN_HOUR = ofMinutes(30);

    @AutoClose
    final Rig rig = new Rig();

    final RedisServer server = rig.server();
    final Relay relay = rig.relay(server);

    @ParameterizedTest
    @CsvSource({"TOKEN_LETTUCE, true", "TOKEN_JEDIS, false", "TIMESTAMP_LETTUCE, false", "TIMESTAMP_JEDIS, true"})
    void aForcedReleaseStandsThoughItsHolderHeardNothing(Stack stack, boolean holderFirst) {
        Relay other = rig.relay(server);
        RedisLock holder = process(stack, relay.port());
        RedisLock operator = process(stack, other.port());
        EveryLock forced = new EveryLock(holder);
        relay.refuse();
        List<String> keys =
                List.of("MUTEX", "SHARED", "SEMAPHORE", "fixed MUTEX", "fixed SHARED", "fixed SEMAPHORE", "minimum");
        assertThat(keys).allMatch(operator.admin()::forceRelease);
        assertThat(operator.tryLock("MUTEX", "next", 60_000)).isTrue();
        LockHandle next = operator.mutex("SHARED").tryAcquire().orElseThrow();
        LockHandle reader = operator.shared("fixed MUTEX").tryAcquire().orElseThrow();
        other.refuse();

        server.restart();
        (holderFirst ? relay : other).heal();
        eventually(() -> server.call("EXISTS", "lock:MUTEX").equals(1L));
        relay.heal();
        other.heal();

        operator.allOf(List.of("SEMAPHORE", "fixed SHARED", "fixed SEMAPHORE", "minimum"))
                .run(Rig.LONG, lease -> {});
        eventually(() -> forced.handles().stream()
                .filter(handle -> keys.contains(handle.key()))
                .noneMatch(Lease::isHeld));
        assertThat(operator.releaseLock("MUTEX", "next")).isTrue();
        next.close();
        reader.close();
    }

    @ParameterizedTest
    @EnumSource
    @Tag("thorough")
    void aSnapshotDoesNotBringBackWhatAHolderGaveUpOfItsLease(Stack stack) throws Exception {
        RedisLock lock = process(stack, server.port());
        LockHandle minimum = lock.mutex("minimum")
                .expiringAfter(HALF_AN_HOUR)
                .holdingAtLeast(ofMillis(500))
                .acquire(Rig.LONG);
        LockHandle shortened =
                lock.shared("shortened").expiringAfter(HALF_AN_HOUR).acquire(Rig.LONG);
        server.call("SAVE");
        minimum.close();
        shortened.extend(ofMillis(500));
        shortened.close();
        throughout(ofSeconds(2), () -> true); // Until both would have ended.

        server.restartFromSnapshot();

        assertThat(lock.allOf(List.of("minimum", "shortened")).call(ofSeconds(10), Lease::isHeld))
                .isTrue();
    }

    @Test
    void manyShortLocksDoNotMakeItForgetTheReleaseOfALongOne() {
        RedisLock lock = process(Stack.TOKEN_LETTUCE, server.port());
        lock.tryLock("long", "id", HALF_AN_HOUR.toMillis());
        server.call("SAVE");
        lock.releaseLock("long", "id");
        for (int round = 0; round < 21; round++) {
            take(lock, round * 500, 500).stream()
                    .map(LockHandle::closeAsync)
                    .toList()
                    .forEach(CompletableFuture::join);
        }

        server.restartFromSnapshot();

        assertThat(lock.mutex("long").call(ofSeconds(10), Lease::isHeld)).isTrue();
    }

    @Test
    @Tag("thorough")
    void aLockThatIsReleasedDuringTheReplayLeavesNoEarlierOneBehind() {
        RedisLock lock = process(Stack.TOKEN_LETTUCE, relay.port());
        lock.tryLock("k", "first", HALF_AN_HOUR.toMillis());
        lock.shared("other").tryAcquire().orElseThrow().close();
        assertThat(lock.shared("other").tryAcquire()).isPresent();
        server.call("SAVE");
        lock.releaseLock("k", "first");
        lock.tryLock("k", "second", HALF_AN_HOUR.toMillis());
        relay.holdBack("5replay");

        server.restartFromSnapshot();
        eventually(relay::sprung);
        CompletableFuture<Boolean> released = inThread(() -> lock.releaseLock("k", "second"));
        throughout(ofMillis(100), () -> !released.isDone());
        relay.heal();

        assertThat(lock.mutex("k").call(ofSeconds(10), Lease::isHeld)).isTrue();
    }

    /** The process still counts a share that an operator has deleted, so it has both that and a mutex to replay. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aReplayedReleaseSparesAMutexBesideAShareThatHasGoneUnnoticed(boolean named) throws InterruptedException {
        RedisLock holder = process(Stack.TOKEN_LETTUCE, server.port());
        RedisLock rival = process(Stack.TOKEN_JEDIS, server.port());
        server.call("SAVE");
        List<String> keys =
                IntStream.range(0, 10).mapToObj(number -> "k" + number).toList();
        for (String key : keys) {
            holder.shared(key).run(Rig.LONG, lease -> {});
            holder.shared(key).holdingAtLeast(HALF_AN_HOUR).run(Rig.LONG, lease -> {});
            server.call("DEL", "lock:" + key);
            assertThat(
                            named
                                    ? holder.tryLock(key, "id", 60_000)
                                    : holder.mutex(key).tryAcquire().isPresent())
                    .isTrue();
        }

        server.restartFromSnapshot();

        rival.mutex("new").run(Rig.LONG, lease -> {});
        assertThat(keys).noneMatch(key -> Rig.takes(rival, key));
    }

    @Test
    void aReplayMayTakeFarLongerThanOneCommand() {
        RedisLock lock = rig.lock(
                Stack.TOKEN_LETTUCE,
                Endpoint.at(relay.port()),
                Rig.ENDLESS_GRACE.withLease(Rig.LONG).withCommandTimeout(ofMillis(700)));
        List<LockHandle> held = IntStream.range(0, 30)
                .boxed()
                .flatMap(round -> take(lock, round * 200, 200).stream())
                .toList();
        relay.delay(ofMillis(200));

        server.restart();

        lock.mutex("new").run(Rig.LONG, lease -> {});
        assertThat(held).allMatch(Lease::isHeld);
        relay.delay(Duration.ZERO);
    }

    /** The new process knows of nobody, and finds a server that is as old as the grace. */
    @Test
    @Tag("thorough")
    void aProcessThatComesBackAfterANewOneHasOpenedTheServerStillPutsItsNamedLocksBack() {
        RedisLock taker = rig.lock(Stack.TOKEN_LETTUCE, Endpoint.at(relay.port()), Rig.DEFAULTS);
        taker.tryLock("named", "id", HALF_AN_HOUR.toMillis());
        relay.refuse();
        server.restart();
        RedisLock newcomer = rig.newcomer(Stack.TOKEN_JEDIS, Endpoint.at(server.port()), LockSettings.defaults());

        relay.heal();

        taker.mutex("back").run(Rig.LONG, lease -> {});
        assertThat(Rig.takes(newcomer, "named")).isFalse();
        assertThat(taker.releaseLock("named", "id")).isTrue();
    }

    /** The server has lost only its member list, and the rival is one that takes no notice of the recovery. */
    @ParameterizedTest
    @EnumSource
    void aReplayedReleaseNeverFreesWhatIsStillHeldOnItsKey(Stack stack) {
        RedisLock lock = process(stack, relay.port());
        lock.shared("read").run(Rig.LONG, lease -> {});
        lock.semaphore("permit", 2).run(Rig.LONG, lease -> {});
        LockHandle reader = lock.shared("read").tryAcquire().orElseThrow();
        LockHandle permit = lock.semaphore("permit", 2).tryAcquire().orElseThrow();
        relay.delay(ofMillis(100));
        String openEpoch =
                "local r = redis.call('HMGET', redis.call('KEYS', '*}c')[1], 'epoch', 'recovering') return r[2] == '0' and r[1] or ARGV[1]";
        Object before = server.call("EVAL", openEpoch, 0, "");

        server.call("EVAL", "return redis.call('DEL', redis.call('KEYS', '*}m')[1])", 0);

        eventually(() -> {
            boolean over = !before.equals(server.call("EVAL", openEpoch, 0, before));
            server.call("SET", "lock:read", "rival", "NX");
            server.call("SET", "lock:permit", "rival", "NX");
            return over;
        });
        relay.delay(Duration.ZERO);
        assertThat((List<?>) server.call("MGET", "lock:read", "lock:permit")).noneMatch("rival"::equals);
        reader.close();
        permit.close();
    }

    private RedisLock process(Stack stack, int port) {
        return rig.lock(stack, Endpoint.at(port), Rig.ENDLESS_GRACE);
    }

    private static List<LockHandle> take(RedisLock lock, int first, int count) {
        return IntStream.range(first, first + count)
                .mapToObj(key -> lock.mutex("" + key).acquireAsync(Rig.LONG))
                .toList()
                .stream()
                .map(CompletableFuture::join)
                .toList();
    }
}

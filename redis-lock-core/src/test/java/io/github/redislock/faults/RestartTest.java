package io.github.redislock.faults;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Conditions.throughout;
import static io.github.redislock.testkit.Threads.inThread;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.redislock.Lease;
import io.github.redislock.LockHandle;
import io.github.redislock.LockSettings;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.RedisLock;
import io.github.redislock.support.Client;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.EveryLock;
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
import org.springframework.data.redis.core.StringRedisTemplate;

/** A server that comes back without its locks. */
class RestartTest {

    @AutoClose
    final Rig rig = new Rig();

    final RedisServer server = rig.server();
    final Endpoint endpoint = Endpoint.at(server.port());

    @ParameterizedTest
    @EnumSource
    void holdersKeepEveryKindOfLockAndTheRollCallEndsTheRecovery(Stack stack) {
        RedisLock rival = rig.lock(stack, endpoint, Rig.ENDLESS_GRACE);
        EveryLock locks = new EveryLock(rig.lock(stack, endpoint, Rig.ENDLESS_GRACE));

        server.restart();

        locks.assertKeptFrom(rival);
        locks.assertReleasesTo(rival);
    }

    @ParameterizedTest
    @EnumSource
    @Tag("thorough")
    void holdersKeepTheirLocksThroughASlowLoadOfAStaleSnapshot(Stack stack) {
        RedisLock rival = rig.lock(stack, endpoint, Rig.QUICK.withLease(ofSeconds(4)));
        // While it loads, Redis answers clients once for every 2 MB that it has read.
        server.call("CONFIG", "SET", "rdbcompression", "no");
        server.call("EVAL", "for i = 1, 500 do redis.call('SETRANGE', i, 40000, 'x') end", 0);
        server.call("SAVE");
        EveryLock locks = new EveryLock(rig.lock(stack, endpoint, Rig.QUICK.withLease(ofSeconds(4))));
        server.reconfigure("key-load-delay 2000");

        server.restartFromSnapshot();

        assertThat(server.wasLoading()).isTrue();
        locks.assertKeptFrom(rival);
    }

    @ParameterizedTest
    @EnumSource
    @Tag("thorough")
    void aHolderThatIsCutOffIsToldBeforeAnyoneElseAcquiresHoweverLongItsLease(Stack stack) {
        Relay relay = rig.relay(server);
        RedisLock rival = rig.lock(stack, server.port());
        if (!stack.isToken()) {
            server.call("SAVE"); // A stale snapshot must fool nobody either.
        }
        EveryLock locks = new EveryLock(rig.lock(stack, relay.port()));

        relay.stall();
        server.restartFromSnapshot();

        eventually(() -> String.valueOf(catchThrowable(() -> rival.tryLock("k", "id", 1000)))
                .contains("restart-grace"));
        locks.assertToldBefore(rival);
    }

    @ParameterizedTest
    @EnumSource
    void aProcessThatStartsAsRedisRestartsTakesNothingThatIsHeld(Stack stack) {
        Relay relay = rig.relay(server);
        RedisLock holder = rig.lock(stack, Endpoint.at(relay.port()), Rig.DEFAULTS);
        EveryLock locks = new EveryLock(holder);
        StringRedisTemplate template = rig.template(stack.client, endpoint);
        relay.refuse(); // So that the newcomer gets there first.
        server.restart();

        CompletableFuture<RedisLock> newcomer = inThread(() -> rig.own(stack.lock(template, LockSettings.defaults())));
        CompletableFuture<Boolean> barged = newcomer.thenApply(lock -> lock.tryLock("MUTEX", "id", 1000));
        eventually(() -> server.calls("hset") > 0);
        throughout(ofSeconds(2), () -> !barged.isDone());
        relay.heal();

        assertThat(barged.join()).isFalse();
        locks.assertKeptFrom(newcomer.join());
    }

    @ParameterizedTest
    @CsvSource({"TOKEN_LETTUCE, true", "TOKEN_JEDIS, false", "TIMESTAMP_LETTUCE, false", "TIMESTAMP_JEDIS, true"})
    void ofTwoEventsOnANamedLockTheLaterWinsThoughItsTakerHeardNothing(Stack stack, boolean snapshot) {
        Relay relay = rig.relay(server);
        RedisLock taker = rig.lock(stack, Endpoint.at(relay.port()), Rig.ENDLESS_GRACE);
        RedisLock other = rig.lock(stack, endpoint, Rig.ENDLESS_GRACE);
        List.of("released", "forced", "retaken", "leased", "during", "kept")
                .forEach(key -> taker.tryLock(key, "first", 1_800_000));
        if (snapshot) {
            server.call("SAVE");
        }
        relay.refuse();
        assertThat(List.of("released", "retaken", "leased")).allMatch(key -> other.releaseLock(key, "first"));
        assertThat(other.admin().forceRelease("forced")).isTrue();
        assertThat(other.tryLock("retaken", "second", 60_000)).isTrue();
        LockHandle leased = other.mutex("leased").tryAcquire().orElseThrow();

        server.restartFromSnapshot();
        assertThatThrownBy(() -> other.releaseLock("during", "first")).isInstanceOf(LockUnavailableException.class);
        relay.heal();

        other.allOf(List.of("released", "forced", "during")).run(Rig.LONG, lease -> {});
        assertThat(other.tryLock("kept", "second", 1000)).isFalse();
        assertThat(other.releaseLock("retaken", "second")).isTrue();
        leased.close();
    }

    @ParameterizedTest
    @EnumSource
    void aSnapshotBringsBackNoLockThatWasReleasedAndCostsNoLaterHolderItsOwn(Stack stack) {
        RedisLock earlier = rig.lock(stack, endpoint, Rig.ENDLESS_GRACE);
        RedisLock later = rig.lock(stack, endpoint, Rig.ENDLESS_GRACE);
        EveryLock overtaken = new EveryLock(earlier, "", false);
        EveryLock released = new EveryLock(earlier, "released ", false);
        server.call("SAVE");
        overtaken.assertReleasesTo(later);
        released.assertReleasesTo(later);
        EveryLock locks = new EveryLock(later);

        server.restartFromSnapshot();

        locks.assertKeptFrom(earlier);
        new EveryLock(later, "released ").assertKeptFrom(earlier);
        locks.assertReleasesTo(earlier);
    }

    /** Its process has gone, and replays no release. */
    @ParameterizedTest
    @EnumSource
    @Tag("thorough")
    void aSnapshotOfAnotherKindOfLockGivesWayToo(Stack stack) throws Exception {
        RedisLock gone = rig.lock(stack, endpoint, Rig.ENDLESS_GRACE);
        RedisLock holder = rig.lock(stack, endpoint, Rig.ENDLESS_GRACE);
        RedisLock rival = rig.lock(stack, endpoint, Rig.ENDLESS_GRACE);
        List<LockHandle> old = List.of(
                gone.shared("MUTEX").acquire(Rig.LONG),
                gone.semaphore("SHARED", 3).acquire(Rig.LONG),
                gone.mutex("named").acquire(Rig.LONG),
                gone.shared("minimum").acquire(Rig.LONG));
        gone.tryLock("SEMAPHORE", "id", 60_000);
        server.call("SAVE");
        old.forEach(LockHandle::close);
        gone.releaseLock("SEMAPHORE", "id");
        gone.close();
        EveryLock locks = new EveryLock(holder);
        rig.lock(stack, endpoint, Rig.ENDLESS_GRACE); // It has joined once the others have a list without the first.

        server.restartFromSnapshot();

        locks.assertKeptFrom(rival);
        locks.assertReleasesTo(rival);
    }

    @Test
    @Tag("thorough")
    void aNamedLockAndAMinimumHoldOutliveAnOutageThatEndsEverySession() throws Exception {
        RedisLock taker = rig.lock(Stack.TOKEN_LETTUCE, endpoint, Rig.DEFAULTS);
        RedisLock rival = rig.lock(Stack.TOKEN_JEDIS, endpoint, Rig.DEFAULTS);
        taker.tryLock("named", "id", 600_000);
        taker.mutex("minimum").holdingAtLeast(ofMinutes(10)).run(Rig.LONG, lease -> {});
        LockHandle lease = taker.mutex("lease").expiringAfter(ofMinutes(10)).acquire(Rig.LONG);

        server.kill();
        assertThat(Rig.lossOf(lease)).succeedsWithin(ofSeconds(10));
        server.restart();

        rival.mutex("lease").run(Rig.LONG, next -> {});
        assertThat(List.of("named", "minimum")).noneMatch(key -> rival.tryLock(key, "rival", 1000));
        assertThat(taker.releaseLock("named", "id")).isTrue();
    }

    @ParameterizedTest
    @CsvSource({"20, 0, 1, 0", "10, 15, 10, 0", "20, 1, 2, 1"})
    @Tag("thorough")
    void aHolderThatIsCutOffIsToldFirstWhateverTheLeasesAndGracesOfEach(
            int lease, int grace, int rivalsLease, int rivalsGrace) {
        Relay relay = rig.relay(server);
        RedisLock rival = rig.lock(
                Stack.TOKEN_JEDIS,
                endpoint,
                Rig.DEFAULTS.withLease(ofSeconds(rivalsLease)).withRestartGrace(ofSeconds(rivalsGrace)));
        EveryLock locks = new EveryLock(rig.lock(
                Stack.TOKEN_LETTUCE,
                Endpoint.at(relay.port()),
                Rig.DEFAULTS.withLease(ofSeconds(lease)).withRestartGrace(ofSeconds(grace))));
        relay.stall();

        server.restart();

        locks.assertToldBefore(rival);
    }

    @ParameterizedTest
    @EnumSource
    @Tag("thorough")
    void theOtherHoldersKeepTheirLocksThoughOneProcessDoesNotAnswer(Stack stack) {
        Relay relay = rig.relay(server);
        rig.lock(stack, Endpoint.at(relay.port()), Rig.DEFAULTS);
        RedisLock rival = rig.lock(stack, endpoint, Rig.DEFAULTS);
        EveryLock locks = new EveryLock(rig.lock(stack, endpoint, Rig.DEFAULTS));
        relay.refuse();

        server.restart();

        locks.assertKeptFrom(rival);
        locks.assertReleasesTo(rival);
    }

    @ParameterizedTest
    @EnumSource
    void aHolderWhoseKeyOtherCodeHasTakenHasLostIt(Stack stack) throws Exception {
        Relay relay = rig.relay(server);
        RedisLock lock = rig.lock(stack, Endpoint.at(relay.port()), LockSettings.defaults());
        LockHandle taken = lock.mutex("taken").acquire(Rig.LONG);
        LockHandle shared = lock.shared("stock").acquire(Rig.LONG);
        LockHandle untouched = lock.mutex("untouched").acquire(Rig.LONG);
        relay.refuse();
        server.restart();

        server.call("SET", "lock:taken", "theirs", "PX", 30_000);
        server.call("SET", "lock:stock", System.currentTimeMillis() + 30_000);
        relay.heal();

        assertThat(Rig.lossOf(taken)).succeedsWithin(ofSeconds(2));
        assertThat(Rig.lossOf(shared)).succeedsWithin(ofSeconds(2));
        assertThat(server.call("GET", "lock:taken")).isEqualTo("theirs");
        untouched.close();
    }

    @ParameterizedTest
    @EnumSource
    void aReleaseThatComesBeforeTheKeyIsPutBackIsCleanAndFinal(Stack stack) {
        Relay relay = rig.relay(server);
        RedisLock rival = rig.lock(stack, server.port());
        EveryLock locks =
                new EveryLock(rig.lock(stack, Endpoint.at(relay.port()), Rig.QUICK.withCommandTimeout(Rig.LONG)));
        relay.stall();
        server.restart();

        List<CompletableFuture<Void>> closed =
                locks.handles().stream().map(LockHandle::closeAsync).toList();
        relay.cut();
        relay.heal();

        closed.forEach(CompletableFuture::join);
        rival.allOf(locks.handles().stream().map(Lease::key).toList()).run(ofSeconds(4), lease -> {});
    }

    @ParameterizedTest
    @EnumSource
    void aFlushOrAReconnectPausesNothing(Client client) {
        Relay relay = rig.relay(server);
        RedisLock lock = rig.lock(Stack.token(client), endpoint, Rig.ENDLESS_GRACE);
        rig.lock(Stack.token(client), Endpoint.at(relay.port()), Rig.ENDLESS_GRACE);
        relay.refuse(); // A recovery would wait for this one.
        LockHandle flushed =
                lock.mutex("flushed").expiringAfter(ofSeconds(9)).tryAcquire().orElseThrow();
        long before = lock.mutex("k").call(Rig.LONG, Lease::fencingToken);

        server.call("FLUSHALL");
        server.call("SCRIPT", "FLUSH");
        assertThat(lock.mutex("k").call(Duration.ZERO, Lease::fencingToken)).isGreaterThan(before);
        server.call("FLUSHALL");
        throughout(ofSeconds(1), () -> lock.mutex("k").call(Duration.ZERO, Lease::isHeld));
        server.call("CLIENT", "KILL", "TYPE", "normal");
        assertThat(lock.mutex("k").call(Duration.ZERO, Lease::fencingToken)).isGreaterThan(before);
        assertThat(Rig.lossOf(flushed)).succeedsWithin(ofSeconds(2));
    }
}

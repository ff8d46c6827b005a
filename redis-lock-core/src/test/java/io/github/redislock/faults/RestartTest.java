package io.github.redislock.faults;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Conditions.throughout;
import static io.github.redislock.testkit.Threads.inThread;
import static java.time.Duration.ofMillis;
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
    void holdersKeepEveryKindOfLock(Stack stack) {
        RedisLock rival = rig.lock(stack, server.port());
        EveryLock locks = new EveryLock(rig.lock(stack, server.port()));

        server.restart();

        locks.assertKeptFrom(rival);
        locks.assertReleasesTo(rival);
    }

    @ParameterizedTest
    @EnumSource
    void holdersKeepTheirLocksThroughASlowLoadOfAStaleSnapshot(Stack stack) {
        RedisLock rival = rig.lock(stack, endpoint, Rig.QUICK.withLease(ofSeconds(4)));
        // While it loads, Redis answers clients once for every 2 MB that it has read.
        server.call("CONFIG", "SET", "rdbcompression", "no");
        server.call("EVAL", "for i = 1, 500 do redis.call('SETRANGE', i, 40000, 'x') end", 0);
        server.call("SAVE");
        EveryLock locks = new EveryLock(rig.lock(stack, endpoint, Rig.QUICK.withLease(ofSeconds(4))));
        server.reconfigure("key-load-delay 2000");

        server.kill();
        server.launch();

        assertThat(server.info("errorstat_LOADING")).isNotEmpty();
        locks.assertKeptFrom(rival);
    }

    @ParameterizedTest
    @EnumSource
    void aHolderThatIsCutOffIsToldBeforeAnyoneElseAcquiresHoweverLongItsLease(Stack stack) {
        Relay relay = rig.relay(server);
        RedisLock rival = rig.lock(stack, server.port());
        if (!stack.isToken()) {
            server.call("SAVE"); // A stale snapshot must fool nobody either.
        }
        EveryLock locks = new EveryLock(rig.lock(stack, relay.port()));

        relay.stall();
        server.kill();
        server.launch();

        eventually(() -> String.valueOf(catchThrowable(() -> rival.tryLock("k", "id", 1000)))
                .contains("restart-grace"));
        locks.assertToldBefore(rival);
    }

    @ParameterizedTest
    @EnumSource
    void aProcessThatStartsAsRedisRestartsTakesNothingThatIsHeld(Stack stack) {
        Relay relay = rig.relay(server);
        RedisLock holder = rig.lock(stack, Endpoint.at(relay.port()), Rig.QUICK.withLease(ofSeconds(4)));
        EveryLock locks = new EveryLock(holder);
        StringRedisTemplate template = rig.template(stack.client, endpoint);
        relay.refuse(); // So that the newcomer gets there first.
        server.restart();

        CompletableFuture<RedisLock> newcomer = inThread(() -> rig.own(stack.lock(template, Rig.QUICK)));
        CompletableFuture<Boolean> barged = newcomer.thenApply(lock -> lock.tryLock("MUTEX", "id", 1000));
        eventually(() -> server.scriptCalls() > 0);
        relay.heal();

        assertThat(barged.join()).isFalse();
        locks.assertKeptFrom(newcomer.join());
    }

    @ParameterizedTest
    @EnumSource
    void aLockThatAnotherProcessReleasedIsNotPutBack(Stack stack) {
        Relay relay = rig.relay(server);
        RedisLock taker = rig.lock(stack, relay.port());
        RedisLock other = rig.lock(stack, server.port());
        List.of("before", "during", "kept").forEach(key -> taker.tryLock(key, "id", 60_000));
        eventually(() -> ((List<?>) server.call("PUBSUB", "CHANNELS")).size() == 2);
        long scripts = server.scriptCalls();
        assertThat(other.releaseLock("before", "id")).isTrue();
        eventually(() -> server.scriptCalls() > scripts + 1); // The taker has heard, and looked.
        taker.mutex("a round trip").run(Rig.LONG, lease -> {});

        relay.refuse();
        server.restart();
        eventually(() -> catchThrowable(() -> other.releaseLock("during", "id")) == null);
        relay.heal();

        other.allOf(List.of("before", "during")).run(ofSeconds(5), lease -> {});
        assertThat(other.tryLock("kept", "other", 1000)).isFalse();
    }

    @ParameterizedTest
    @EnumSource
    void aHolderWhoseKeyOtherCodeMayHaveHadInBetweenHasLostIt(Stack stack) throws Exception {
        Relay relay = rig.relay(server);
        RedisLock lock = rig.lock(stack, Endpoint.at(relay.port()), LockSettings.defaults());
        LockHandle taken = lock.mutex("taken").acquire(Rig.LONG);
        LockHandle takenAndReleased = lock.shared("stock").acquire(Rig.LONG);
        LockHandle untouched = lock.mutex("untouched").acquire(Rig.LONG);
        relay.refuse();
        server.restart();

        server.call("SET", "lock:taken", "theirs", "PX", 30_000);
        // All that a grant and release by 0.1.0 leaves behind: the fencing token of the slot.
        server.call("EVAL", "redis.call('SET', 'lock:\\255{7x6}f', ARGV[1])", 0, System.currentTimeMillis() * 1000);
        relay.heal();

        assertThat(Rig.lossOf(taken)).succeedsWithin(ofSeconds(2));
        assertThat(Rig.lossOf(takenAndReleased)).succeedsWithin(ofSeconds(2));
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
    void aFirstStartWaitsASecondAndAFlushOrAReconnectNotAtAll(Client client) {
        server.kill();
        RedisLock lock = rig.newcomer(Stack.token(client), endpoint, Rig.QUICK.withRestartGrace(ofMinutes(10)));
        assertThatThrownBy(() -> lock.tryLock("k", "id", 1000))
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContaining("" + server.port());

        server.launch();
        long before = lock.mutex("k").call(ofSeconds(2), Lease::fencingToken);
        server.call("FLUSHALL");
        server.call("SCRIPT", "FLUSH");
        assertThat(lock.mutex("k").call(Duration.ZERO, Lease::fencingToken)).isGreaterThan(before);
        server.call("FLUSHALL");
        throughout(ofMillis(300), () -> lock.mutex("k").call(Duration.ZERO, Lease::isHeld));
        server.call("CLIENT", "KILL", "TYPE", "normal");

        assertThat(lock.mutex("k").call(Duration.ZERO, Lease::fencingToken)).isGreaterThan(before);
    }

    @ParameterizedTest
    @EnumSource
    void aProcessOnAYoungServerIsNotReadyUntilItsFirstCallWillSucceed(Client client) {
        RedisLock lock = rig.newcomer(Stack.token(client), endpoint, LockSettings.defaults());

        assertThat(lock.tryLock("k", "id", 1000)).isTrue();
    }

    /** Each step is answered in time, but all of them together take longer than one call may. */
    @ParameterizedTest
    @EnumSource
    void norIsOneThatIsSlowToConnect(Client client) {
        Relay relay = rig.relay(server);
        relay.delay(ofMillis(500));

        RedisLock lock = rig.newcomer(Stack.token(client), Endpoint.at(relay.port()), LockSettings.defaults());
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

    @ParameterizedTest
    @EnumSource
    void withTheGraceOffARestartPausesNothingAndHoldersAreTold(Client client) {
        RedisLock lock =
                rig.lock(Stack.token(client), endpoint, LockSettings.defaults().withRestartGrace(Duration.ZERO));
        EveryLock locks = new EveryLock(lock);

        server.restart();

        eventually(ofSeconds(3), () -> locks.handles().stream().noneMatch(Lease::isHeld));
        assertThat(lock.tryLock("k", "id", 1000)).isTrue();
    }
}

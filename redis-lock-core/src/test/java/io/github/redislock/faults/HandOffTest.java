package io.github.redislock.faults;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Conditions.throughout;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.LockHandle;
import io.github.redislock.LockSettings;
import io.github.redislock.RedisLock;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.Relay;
import io.github.redislock.testkit.ServerGroup;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** A release that grants the key to the next process, and a release that is not waited for. */
class HandOffTest {

    private static final LockSettings DEFAULTS = LockSettings.defaults();

    @AutoClose
    final Rig rig = new Rig();

    final RedisServer server = rig.server();

    @ParameterizedTest
    @EnumSource
    void theWaiterHoldsWithoutAskingAgainAndForItsWholeLease(Stack stack) throws Exception {
        Relay relay = rig.relay(server);
        RedisLock holder = rig.lock(Stack.TOKEN_JEDIS, Endpoint.at(server.port()), DEFAULTS);
        LockHandle first = holder.mutex("k").acquire(Rig.LONG);
        CompletableFuture<LockHandle> waiter =
                listening(stack, relay.port()).mutex("k").acquireAsync(Rig.LONG);
        Rig.awaitQueue(holder, "k", 1);
        relay.stallReplies();

        first.close();

        assertThat(holder.admin().describe("k").orElseThrow().millisLeft())
                .as("as the release returns")
                .isGreaterThan(9000);
        relay.heal();
        assertThat((String) server.call("GET", "lock:k")).matches(stack.isToken() ? "rl1\\|.*" : "\\d{13}");
        try (LockHandle second = waiter.join()) {
            assertThat(second.fencingToken()).isGreaterThan(first.fencingToken());
            relay.stall();
            throughout(
                    ofSeconds(2),
                    () -> second.isHeld() && holder.mutex("k").tryAcquire().isEmpty());
            relay.heal();
        }
    }

    @ParameterizedTest
    @EnumSource
    void aWaiterThatMissesTheMessageClaimsTheKeyOrPassesItOn(Stack stack) throws Exception {
        Relay relay = rig.relay(server);
        RedisLock holder = rig.lock(Stack.TOKEN_JEDIS, Endpoint.at(server.port()), DEFAULTS);
        RedisLock deaf = listening(stack, relay.port());
        relay.silenceSubscriptions();
        for (boolean givesUp : List.of(false, true)) {
            LockHandle first = holder.mutex("k").acquire(Rig.LONG);
            CompletableFuture<LockHandle> waiter = deaf.mutex("k").acquireAsync(Rig.LONG);
            Rig.awaitQueue(holder, "k", 1);
            first.close();
            if (!givesUp || !waiter.cancel(false)) {
                waiter.get(600, MILLISECONDS).close();
            }
            eventually(ofMillis(400), () -> server.call("EXISTS", "lock:k").equals(0L));
        }
    }

    @Test
    void aDeadWaiterIsGrantedNothing() throws Exception {
        Relay relay = rig.relay(server);
        RedisLock holder = listening(Stack.TOKEN_JEDIS, server.port());
        LockHandle first = holder.mutex("k").acquire(Rig.LONG);
        listening(Stack.TOKEN_LETTUCE, relay.port()).mutex("k").acquireAsync(Rig.LONG);
        Rig.awaitQueue(holder, "k", 1);
        relay.refuse();
        eventually(() -> ((List<?>) server.call("PUBSUB", "CHANNELS")).size() == 1);

        first.close();

        assertThat(server.call("EXISTS", "lock:k")).isEqualTo(0L);
    }

    @ParameterizedTest
    @EnumSource
    @Tag("thorough")
    void aGrantToAWaiterThatGaveUpDuringAnOutageIsGivenBack(Stack stack) throws Exception {
        Relay relay = rig.relay(server);
        RedisLock holder = listening(Stack.TOKEN_JEDIS, server.port());
        LockHandle first = holder.mutex("k").acquire(Rig.LONG);
        CompletableFuture<LockHandle> waiter =
                listening(stack, relay.port()).mutex("k").renewing(ofMinutes(1)).acquireAsync(Rig.LONG);
        Rig.awaitQueue(holder, "k", 1);
        relay.stallReplies();
        first.close();
        relay.refuse();
        waiter.cancel(false);
        throughout(ofMillis(2500), () -> server.call("EXISTS", "lock:k").equals(1L));

        relay.heal();

        eventually(ofSeconds(5), () -> server.call("EXISTS", "lock:k").equals(0L));
    }

    @ParameterizedTest
    @CsvSource({", 1", "1, 0"})
    void withAReplicaTheKeyIsGrantedByMessageUnlessThatMustAcknowledgeIt(@Nullable Integer acks, long granted)
            throws Exception {
        RedisServer primary = rig.own(ServerGroup.replicated(1)).servers().get(0);
        Relay relay = rig.relay(primary);
        RedisLock holder = rig.lock(Stack.TOKEN_JEDIS, Endpoint.at(primary.port()), DEFAULTS.withReplicaAcks(acks));
        LockHandle first = holder.mutex("k").acquire(Rig.LONG);
        listening(Stack.TOKEN_LETTUCE, relay.port()).mutex("k").acquireAsync(Rig.LONG);
        Rig.awaitQueue(holder, "k", 1);
        relay.stall();

        first.close();

        assertThat(primary.call("EXISTS", "lock:k")).isEqualTo(granted);
        relay.heal();
    }

    @Test
    void aReleaseGrantsNothingOnAServerThatHasBeenAReplicaSinceItWasLastSeen() throws Exception {
        Relay holders = rig.relay(server);
        Relay waiters = rig.relay(server);
        RedisLock holder = listening(Stack.TOKEN_JEDIS, holders.port());
        LockHandle first = holder.mutex("k").acquire(Rig.LONG);
        listening(Stack.TOKEN_LETTUCE, waiters.port()).mutex("k").acquireAsync(Rig.LONG);
        Rig.awaitQueue(holder, "k", 1);
        Object firstOwner = server.call("GET", "lock:k");
        waiters.stall();
        holders.stallReplies();
        server.call("REPLICAOF", RedisServer.HOST, RedisServer.freePort());
        server.call("REPLICAOF", "NO", "ONE");

        first.closeAsync();

        eventually(() -> !firstOwner.equals(server.call("GET", "lock:k")));
        assertThat(server.call("EXISTS", "lock:k")).isEqualTo(0L);
        holders.heal();
        waiters.heal();
    }

    @Test
    void aReleaseThatIsNotWaitedForReturnsAtOnceAndReportsALossOnlyToTheCallback() throws Exception {
        RedisLock lock = rig.lock(
                Stack.TOKEN_LETTUCE,
                Endpoint.at(server.port()),
                DEFAULTS.withReleaseWithoutWaiting(true).withCommandTimeout(ofMinutes(1)));
        LockHandle handle = lock.mutex("k").acquire(Rig.LONG);
        CompletableFuture<Long> told = Rig.lossOf(handle);
        server.call("DEL", "lock:k");
        server.pause();

        assertThat(CompletableFuture.runAsync(handle::close)).succeedsWithin(ofSeconds(5));

        server.resume();
        assertThat(told).succeedsWithin(ofSeconds(5));
        for (int i = 0; i < 100; i++) {
            lock.mutex("k").tryAcquire().orElseThrow().close();
        }
    }

    private RedisLock listening(Stack stack, int port) {
        RedisLock lock = rig.lock(stack, Endpoint.at(port), DEFAULTS);
        eventually(() -> lock.admin().status().protections().get("wakeUps").equals("by message"));
        return lock;
    }
}

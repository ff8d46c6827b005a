package io.github.redislock.faults;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Conditions.throughout;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.LockHandle;
import io.github.redislock.LockSettings;
import io.github.redislock.Lockable;
import io.github.redislock.RedisLock;
import io.github.redislock.support.AnyKind;
import io.github.redislock.support.Client;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.Relay;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** The order and promptness of waiters when Redis or a subscription misbehaves. */
class WaitingTest {

    @AutoClose
    final Rig rig = new Rig();

    final RedisServer server = rig.server();

    @ParameterizedTest
    @CsvSource({
        "TOKEN_LETTUCE, 1000, false",
        "TIMESTAMP_JEDIS, 1000, true",
        "TOKEN_JEDIS, 3000, false",
        "TIMESTAMP_LETTUCE, 1500, true"
    })
    @Tag("thorough")
    void aStallKeepsTheOrderOfTheQueue(Stack stack, int stallMillis, boolean permits) throws Exception {
        Function<RedisLock, Lockable> kind = lock -> permits ? lock.semaphore("k", 1) : lock.mutex("k");
        RedisLock first = process(stack);
        LockHandle holder = kind.apply(first).acquire(Rig.LONG);
        List<CompletableFuture<Long>> tokens = new ArrayList<>();
        for (int queued = 1; queued <= 4; queued++) {
            tokens.add(kind.apply(process(stack)).acquireAsync(Rig.LONG).thenApply(handle -> {
                handle.close();
                return handle.fencingToken();
            }));
            Rig.awaitQueue(first, "k", queued);
        }

        server.pause();
        throughout(ofMillis(stallMillis), holder::isHeld);
        CompletableFuture<Void> released = holder.closeAsync();
        server.resume();

        released.join();
        assertThat(tokens.stream().map(CompletableFuture::join).toList()).isSorted();
    }

    /** A waiter that is not told when the hold ends looks again only after 300 ms. */
    @ParameterizedTest
    @EnumSource
    void aShortMinimumHoldIsPassedOnWhenItEnds(Stack stack) throws Exception {
        RedisLock first = process(stack);
        RedisLock second = process(stack);
        for (AnyKind kind : AnyKind.values()) {
            List<Duration> delays = new ArrayList<>();
            for (int round = 0; round < 3; round++) {
                LockHandle holder =
                        kind.of(first, "k").holdingAtLeast(ofMillis(50)).acquire(Rig.LONG);
                CompletableFuture<LockHandle> waiter = second.mutex("k").acquireAsync(Rig.LONG);
                Rig.awaitQueue(first, "k", 1);
                holder.close();
                // Tokens are the server's time in microseconds.
                delays.add(Duration.ofNanos(1000 * (waiter.join().fencingToken() - holder.fencingToken())));
                waiter.join().close();
            }
            assertThat(Collections.min(delays)).isBetween(ofMillis(50), ofMillis(200));
        }
    }

    @ParameterizedTest
    @EnumSource
    void aSubscriptionThatIsDroppedSilentlyIsReplaced(Client client) {
        Relay relay = rig.relay(server);
        rig.lock(Stack.token(client), relay.port());
        eventually(() -> server.calls("publish") > 1);
        assertThat(server.calls("subscribe")).isOne();

        relay.silenceSubscriptions();

        eventually(ofSeconds(5), () -> server.calls("subscribe") == 2);
    }

    private RedisLock process(Stack stack) {
        return rig.lock(stack, Endpoint.at(server.port()), LockSettings.defaults());
    }

    @Test
    void aWaitIsAnnouncedOnlyIfItIsLongAndItsCallerHoldsAKey() throws Exception {
        Relay relay = rig.relay(server);
        AtomicInteger announcements = relay.count("4announce");
        RedisLock lock = rig.lock(Stack.TOKEN_JEDIS, relay.port());
        lock.tryLock("busy", "id", 60_000);
        Callable<Boolean> announced = () -> announcements.get() > 0;

        assertThat(lock.mutex("busy").tryAcquire(ofMillis(700))).isEmpty();
        lock.mutex("held").run(Rig.LONG, lease -> lock.mutex("busy").tryAcquire(ofMillis(100)));
        assertThat(announced.call()).isFalse();

        lock.mutex("held").run(Rig.LONG, lease -> lock.mutex("busy").tryAcquire(ofMillis(900)));
        assertThat(announced.call()).isTrue();
    }
}

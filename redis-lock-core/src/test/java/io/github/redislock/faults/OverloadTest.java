package io.github.redislock.faults;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Conditions.throughout;
import static io.github.redislock.testkit.Threads.inParallel;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.redislock.Lease;
import io.github.redislock.LockBusyException;
import io.github.redislock.LockHandle;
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
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** More locks, waiters and failures than anyone should have, on default settings. */
@Isolated("takes both cores")
@Execution(ExecutionMode.SAME_THREAD)
@Tag("thorough")
class OverloadTest {

    private static final int LIMIT = 120_000;

    @AutoClose
    final Rig rig = new Rig();

    final RedisServer server = rig.server();

    @ParameterizedTest
    @EnumSource(names = {"TOKEN_LETTUCE", "TIMESTAMP_JEDIS"})
    void pastTheLimitCallsAreRefusedAndWithinItAStallLosesNothing(Stack stack) {
        RedisLock lock = rig.lock(stack, Endpoint.at(server.port()), LockSettings.defaults());
        List<LockHandle> held = new ArrayList<>();
        while (held.size() < LIMIT) {
            IntStream.range(held.size(), held.size() + 1000)
                    .mapToObj(key -> lock.mutex("" + key).acquireAsync(Rig.LONG))
                    .toList()
                    .forEach(wait -> held.add(wait.join()));
        }
        AtomicInteger lost = new AtomicInteger();
        held.forEach(handle -> handle.onLost(lost::incrementAndGet));

        assertThat(lock.shared("one more").acquireAsync(ofMinutes(1)))
                .failsWithin(ofSeconds(1))
                .withThrowableThat()
                .withMessageContaining(LIMIT + " locks");

        server.pause();
        throughout(ofSeconds(4), () -> lost.get() == 0);
        server.resume();
        throughout(ofSeconds(7), () -> lost.get() == 0);

        held.get(0).close();
        // Past the limit even a call that waits is refused. This one may have to wait, since renewals go first.
        assertThat(lock.mutex("one more").call(Rig.LONG, Lease::isHeld)).isTrue();
    }

    @Test
    void shortWaitsBehindManyLongOnesEndOnTime() {
        RedisLock lock = rig.lock(Stack.TOKEN_LETTUCE, Endpoint.at(server.port()), LockSettings.defaults());
        lock.tryLock("k", "id", 60_000);
        IntStream.range(0, 100_000).forEach(waiter -> lock.mutex("k").acquireAsync(ofMinutes(1)));

        List<CompletableFuture<Duration>> waited = Stream.generate(() -> {
                    long start = System.nanoTime();
                    return lock.mutex("k").acquireAsync(ofSeconds(1)).handle((handle, failure) -> {
                        assertThat(failure).isInstanceOf(LockBusyException.class);
                        return Rig.since(start);
                    });
                })
                .limit(100_000)
                .toList();

        // The promise: no sooner than the wait, and no later than that plus the command timeout.
        assertThat(waited.stream().map(CompletableFuture::join).toList())
                .allMatch(time -> time.toMillis() >= 1000 && time.toMillis() < 3000);
    }

    @ParameterizedTest
    @EnumSource
    void aFloodOfReleasesInAnOutageIsBoundedAndSparesTheRealOnes(Client client) {
        Relay relay = rig.relay(server);
        RedisLock lock = rig.lock(Stack.token(client), Endpoint.at(relay.port()), LockSettings.defaults());
        lock.tryLock("real", "id", 60_000);
        relay.refuse();

        inParallel(200, thread -> {
            for (int call = 0; call < 60; call++) {
                String key = thread + " " + call;
                assertThatThrownBy(() -> lock.releaseLock(key, "id")).isInstanceOf(LockUnavailableException.class);
            }
        });
        assertThatThrownBy(() -> lock.releaseLock("real", "id")).isInstanceOf(LockUnavailableException.class);
        server.call("CONFIG", "RESETSTAT");
        relay.heal();

        eventually(ofSeconds(5), () -> server.call("EXISTS", "lock:real").equals(0L));
        lock.close();
        assertThat(server.calls("hget")).as("releases that found no lock").isBetween(10_000L, 10_100L);
    }
}

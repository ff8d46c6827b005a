package io.github.redislock.faults;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Conditions.throughout;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.LockBusyException;
import io.github.redislock.LockHandle;
import io.github.redislock.RedisLock;
import io.github.redislock.support.AnyKind;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.Relay;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a gap that is left for other lock code means for our own callers. */
class GapEdgesTest {

    @AutoClose
    final Rig rig = new Rig();

    final RedisServer server = rig.server();

    /** Nobody holds the key or is queued for it, and a call that does not wait at all would get it. */
    @ParameterizedTest
    @ValueSource(ints = {2, 20})
    void aShortWaitThatEndsInAGapGetsTheFreeKey(int roundTrip) throws InterruptedException {
        Relay relay = rig.relay(server);
        RedisLock lock = rig.lock(Stack.TOKEN_LETTUCE, Endpoint.at(relay.port()), Rig.DEFAULTS);
        relay.delay(ofMillis(roundTrip));
        int busy = 0;

        for (int round = 0; round < 10; round++) {
            String key = "k" + round;
            beforeAGap(lock, key).close();
            busy += lock.mutex(key).tryAcquire(ofMillis(30 + round)).isEmpty() ? 1 : 0;
        }

        assertThat(busy).as("calls that were told that a free key is busy").isZero();
    }

    @Test
    void aShortWaitAheadOfALongOneGetsTheKeyThatAGapLeftFree() throws InterruptedException {
        RedisLock lock = rig.lock(Stack.TOKEN_LETTUCE, Endpoint.at(server.port()), Rig.DEFAULTS);
        beforeAGap(lock, "k").close();

        CompletableFuture<LockHandle> brief = lock.mutex("k").acquireAsync(ofMillis(30));
        CompletableFuture<LockHandle> patient = lock.mutex("k").acquireAsync(Rig.LONG);

        assertThat(brief).succeedsWithin(Rig.LONG);
        assertThat(patient).isNotDone();
    }

    @Test
    void aGapThatOutlastsTheCommandTimeoutIsNotTakenForAnOutage() throws InterruptedException {
        RedisLock lock = rig.lock(
                Stack.TOKEN_LETTUCE, Endpoint.at(server.port()), Rig.DEFAULTS.withCommandTimeout(ofMillis(100)));
        eventually(() -> Rig.takes(lock, "joined"));
        beforeAGap(lock, "k").close();

        CompletableFuture<LockHandle> brief = lock.mutex("k").acquireAsync(ofMillis(2));
        CompletableFuture<LockHandle> patient = lock.mutex("k").acquireAsync(Rig.LONG);

        assertThat(brief.thenAccept(LockHandle::close).handle((none, failure) -> failure))
                .succeedsWithin(Rig.LONG)
                .matches(failure -> failure == null || failure.getCause() instanceof LockBusyException);
        assertThat(patient).succeedsWithin(Rig.LONG);
    }

    @Test
    void aKeyThatOtherCodeHoldsForEverIsBusy() throws InterruptedException {
        RedisLock lock = rig.lock(Stack.TOKEN_LETTUCE, server.port());
        server.call("SET", "lock:k", "theirs");
        server.call("PEXPIREAT", "lock:k", Long.MAX_VALUE);

        assertThat(lock.mutex("k").tryAcquire(ofMillis(300))).isEmpty();
    }

    @Test
    void aReleaseLeavesAGapOnAFullServerAndTheQueueStillExpires() throws InterruptedException {
        RedisLock lock = rig.lock(Stack.TIMESTAMP_JEDIS, Endpoint.at(server.port()), Rig.DEFAULTS);
        LockHandle held = beforeAGap(lock, "k");
        server.call("CONFIG", "SET", "maxmemory", 1);

        held.close();

        server.call("CONFIG", "SET", "maxmemory", 0);
        assertThat(server.call("EXISTS", "lock:k")).isEqualTo(0L);
        assertThat((Long) server.call("EVAL", "return redis.call('PTTL', redis.call('KEYS', '*}qk')[1])", 0))
                .isBetween(1L, 5000L);
    }

    @ParameterizedTest
    @EnumSource
    void aWaiterOfAnyKindGetsTheKeyAfterAGap(AnyKind kind) throws InterruptedException {
        RedisLock lock = rig.lock(Stack.TOKEN_LETTUCE, Endpoint.at(server.port()), Rig.DEFAULTS);
        RedisLock other = rig.lock(Stack.TOKEN_JEDIS, Endpoint.at(server.port()), Rig.DEFAULTS);
        LockHandle held = beforeAGap(lock, "k");
        CompletableFuture<LockHandle> next = kind.of(other, "k").acquireAsync(Rig.LONG);
        Rig.awaitQueue(lock, "k", 1);

        held.close();

        assertThat(next).succeedsWithin(Rig.LEASE);
    }

    private LockHandle beforeAGap(RedisLock lock, String key) throws InterruptedException {
        server.call("SET", "lock:" + key, "theirs", "PX", 80);
        LockHandle held = lock.mutex(key).acquire(Rig.LONG);
        throughout(ofMillis(300), held::isHeld);
        return held;
    }
}

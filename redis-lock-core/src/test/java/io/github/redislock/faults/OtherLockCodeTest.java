package io.github.redislock.faults;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Conditions.throughout;
import static io.github.redislock.testkit.Threads.inThread;
import static java.time.Duration.ofMillis;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.LockHandle;
import io.github.redislock.RedisLock;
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
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Taking turns with hand-written lock code, which polls and has no place in the queue. */
class OtherLockCodeTest {

    private static final int TURNS = 400;

    @AutoClose
    final Rig rig = new Rig();

    final RedisServer server = rig.server();
    final AtomicInteger ours = new AtomicInteger();
    final AtomicInteger theirs = new AtomicInteger();
    final AtomicInteger inside = new AtomicInteger();

    /** The benchmark has the real shares. This only sees that neither side starves. */
    @ParameterizedTest
    @CsvSource({"TOKEN_LETTUCE, 1, 1", "TOKEN_JEDIS, 1, 4", "TIMESTAMP_LETTUCE, 2, 4"})
    void bothSidesGetTurnsOnAKeyThatIsAlwaysWanted(Stack stack, int processes, int threads) {
        List<CompletableFuture<?>> callers = new ArrayList<>();
        server.call("SET", "lock:k", "theirs", "PX", 60_000);
        for (int started = 1; started <= processes; started++) {
            RedisLock lock = process(stack);
            for (int thread = 0; thread < threads; thread++) {
                callers.add(repeat(TURNS, () -> lock.mutex("k").run(Rig.LONG, lease -> work(ours))));
            }
        }
        eventually(() -> !((List<?>) server.call("KEYS", "*}qk")).isEmpty());
        server.call("DEL", "lock:k");
        callers.add(repeat(TURNS, this::handWrittenTurn));

        callers.forEach(CompletableFuture::join);

        assertThat(List.of(ours.get(), theirs.get())).allMatch(turns -> turns > TURNS / 8);
    }

    @ParameterizedTest
    @CsvSource({"TOKEN_LETTUCE, 1, 4", "TOKEN_JEDIS, 3, 1", "TIMESTAMP_LETTUCE, 2, 4"})
    void codeThatArrivesWhileOurCallersPassTheKeyOnGetsTurnsToo(Stack stack, int processes, int threads) {
        List<RedisLock> locks =
                Stream.generate(() -> process(stack)).limit(processes).toList();
        locks.forEach(lock -> lock.mutex("joined").run(Rig.LONG, lease -> {}));
        List<CompletableFuture<?>> callers = new ArrayList<>();
        for (int caller = 0; caller < processes * threads; caller++) {
            RedisLock lock = locks.get(caller % processes);
            callers.add(repeat(2 * TURNS, () -> lock.mutex("k").run(Rig.LONG, lease -> work(ours))));
        }
        eventually(() -> ours.get() > 2 * callers.size());

        callers.add(repeat(2 * TURNS, this::handWrittenTurn));
        callers.forEach(CompletableFuture::join);

        assertThat(List.of(ours.get(), theirs.get())).allMatch(turns -> turns > TURNS / 8);
    }

    @Test
    void aCallThatCannotWaitGetsAKeyThatWasLeftFreeForThem() throws Exception {
        RedisLock lock = process(Stack.TOKEN_LETTUCE);
        afterTheirTurn(lock).close();

        for (int turn = 0; turn < TURNS / 4; turn++) {
            lock.mutex("k").run(Duration.ZERO, lease -> work(ours));
        }

        assertThat(ours).hasValue(TURNS / 4);
    }

    @Test
    void aKeyThatHasBeenFreeForAWhileIsGrantedAtTheFirstRequest() throws Exception {
        Relay relay = rig.relay(server);
        RedisLock lock = rig.lock(Stack.TOKEN_LETTUCE, Endpoint.at(relay.port()), Rig.DEFAULTS);
        LockHandle held = afterTheirTurn(lock);
        throughout(ofMillis(300), held::isHeld);
        held.close();
        throughout(ofMillis(150), () -> server.call("EXISTS", "lock:k").equals(0L));
        AtomicInteger requests = relay.count("token_take");

        lock.mutex("k").acquire(Rig.LONG);

        assertThat(requests).hasValue(1);
    }

    private LockHandle afterTheirTurn(RedisLock lock) throws InterruptedException {
        server.call("SET", "lock:k", "theirs", "PX", 50);
        return lock.mutex("k").acquire(Rig.LONG);
    }

    private void handWrittenTurn() throws InterruptedException {
        if (!server.call("SET", "lock:k", "theirs", "NX", "PX", 60_000).equals("OK")) {
            MILLISECONDS.sleep(10);
        } else {
            work(theirs);
            server.call("DEL", "lock:k");
        }
    }

    private void work(AtomicInteger turns) throws InterruptedException {
        assertThat(inside.incrementAndGet()).isOne();
        MILLISECONDS.sleep(5);
        turns.incrementAndGet();
        inside.decrementAndGet();
    }

    private interface Turn {
        void take() throws InterruptedException;
    }

    private CompletableFuture<?> repeat(int turns, Turn turn) {
        return inThread(() -> {
            while (ours.get() + theirs.get() < turns) {
                turn.take();
            }
            return turn;
        });
    }

    private RedisLock process(Stack stack) {
        return rig.lock(stack, Endpoint.at(server.port()), Rig.DEFAULTS);
    }
}

package io.github.redislock.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.redislock.LockBusyException;
import io.github.redislock.LockHandle;
import io.github.redislock.LockSettings;
import io.github.redislock.RedisLock;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A script takes a short way while its keys are uncontended. Each call ends as it would alone, whatever its neighbours are. */
class MixedBatchTest {

    private enum Call {
        TAKE_FREE,
        RELEASE,
        TAKE_HELD,
        TAKE_OWED_TO_A_WAITER,
        RELEASE_TO_A_WAITER,
        RELEASE_LOST,
        SHARE
    }

    /** The helper keys of this slot have the tag 7x6. */
    private static final String SLOT = "{lock:stock}";

    private static final long A_TOKEN_OF_2020 = 1_600_000_000_000_000L;

    @AutoClose
    final Rig rig = new Rig();

    final RedisServer server = rig.server();
    RedisLock rival;

    @ParameterizedTest
    @CsvSource({
        "TOKEN_LETTUCE, DIRECT, false",
        "TOKEN_LETTUCE, PORTABLE, false",
        "TOKEN_LETTUCE, DIRECT, true",
        "TIMESTAMP_LETTUCE, DIRECT, false",
        "TIMESTAMP_LETTUCE, PORTABLE, true"
    })
    void callsThatShareAScriptEachGetTheirOwnOutcome(Stack stack, LockSettings.Transport transport, boolean evicts) {
        if (evicts) {
            server.call("CONFIG", "SET", "maxmemory", "100mb");
            server.call("CONFIG", "SET", "maxmemory-policy", "volatile-lru");
        }
        rival = rig.lock(Stack.TOKEN_JEDIS, Endpoint.at(server.port()), Rig.DEFAULTS);
        RedisLock lock = rig.lock(stack, Endpoint.at(server.port()), Rig.DEFAULTS.withTransport(transport));
        Random random = new Random(1);
        for (int round = 0; round < 14; round++) {
            List<Supplier<Runnable>> calls = new ArrayList<>();
            for (int place = 0; place < 10; place++) {
                // Mostly the two that may go the short way, so that the other kind comes after some of them.
                int kind = random.nextInt(4) == 0 || place == 7 ? round % Call.values().length : random.nextInt(2);
                calls.add(prepare(Call.values()[kind], lock, SLOT + round + "-" + place));
            }

            makeTheNextCallsShareAScript(lock);
            calls.stream().map(Supplier::get).toList().forEach(Runnable::run);
        }
    }

    @Test
    void aTakeThatFollowsAGrantIsToldWhoHasItsOwnKey() {
        RedisLock lock = process("releaser");
        RedisLock heir = process("heir");
        process("owner").mutex("other").acquireAsync(Rig.LONG).join();
        for (int round = 0; round < 5; round++) {
            LockHandle held = lock.mutex("stock").acquireAsync(Rig.LONG).join();
            CompletableFuture<LockHandle> next = heir.mutex("stock").acquireAsync(Rig.LONG);
            Rig.awaitQueue(lock, "stock", 1);
            makeTheNextCallsShareAScript(lock);

            held.closeAsync();
            CompletableFuture<LockHandle> refused = lock.mutex("other").acquireAsync(Duration.ZERO);

            assertThatThrownBy(refused::join)
                    .cause()
                    .isInstanceOfSatisfying(
                            LockBusyException.class,
                            busy -> assertThat(busy.holder().orElseThrow().application())
                                    .isEqualTo("owner"));
            next.join().close();
        }
    }

    /** Redis answers nothing for a moment, and as many batches as may be are on their way. */
    private void makeTheNextCallsShareAScript(RedisLock lock) {
        server.call("CLIENT", "PAUSE", 50);
        for (int i = 0; i < 40; i++) {
            lock.mutex(SLOT + "filler" + i).acquireAsync(Duration.ZERO).thenAccept(LockHandle::closeAsync);
        }
    }

    private RedisLock process(String application) {
        return rig.lock(Stack.TOKEN_LETTUCE, Endpoint.at(server.port()), Rig.DEFAULTS.withApplicationName(application));
    }

    /** Returns what makes the call, which returns what checks its outcome. */
    private Supplier<Runnable> prepare(Call call, RedisLock lock, String key) {
        return switch (call) {
            case TAKE_FREE -> granted(() -> lock.mutex(key).acquireAsync(Duration.ZERO), key);
            case SHARE -> granted(() -> lock.shared(key).acquireAsync(Duration.ZERO), key);
            case TAKE_HELD -> {
                rival.mutex(key).acquireAsync(Rig.LONG).join();
                yield refused(() -> lock.mutex(key).acquireAsync(Duration.ZERO));
            }
            case TAKE_OWED_TO_A_WAITER -> {
                placeAWaiter(key);
                yield refused(() -> lock.mutex(key).acquireAsync(Duration.ZERO));
            }
            case RELEASE ->
                released(
                        lock.mutex(key).acquireAsync(Rig.LONG).join(),
                        () -> assertThat(valueOf(key)).isEmpty());
            case RELEASE_TO_A_WAITER -> {
                LockHandle held = lock.mutex(key).acquireAsync(Rig.LONG).join();
                CompletableFuture<LockHandle> next = rival.mutex(key).acquireAsync(Rig.LONG);
                Rig.awaitQueue(lock, key, 1);
                yield released(
                        held, () -> assertThat(next.join().fencingToken()).isGreaterThan(held.fencingToken()));
            }
            case RELEASE_LOST -> {
                LockHandle held = lock.mutex(key).acquireAsync(Rig.LONG).join();
                server.call("SET", "lock:" + key, "another's");
                yield released(held, () -> assertThat(valueOf(key)).isEqualTo("another's"));
            }
        };
    }

    private Supplier<Runnable> granted(Supplier<CompletableFuture<LockHandle>> take, String key) {
        return () -> {
            CompletableFuture<LockHandle> taken = take.get();
            return () -> {
                assertThat(taken.join().fencingToken()).isGreaterThan(A_TOKEN_OF_2020);
                assertThat(valueOf(key)).isNotEmpty();
            };
        };
    }

    private Supplier<Runnable> refused(Supplier<CompletableFuture<LockHandle>> take) {
        return () -> {
            CompletableFuture<LockHandle> taken = take.get();
            return () -> assertThatThrownBy(taken::join).hasCauseInstanceOf(LockBusyException.class);
        };
    }

    private Supplier<Runnable> released(LockHandle held, Runnable check) {
        return () -> {
            CompletableFuture<?> closed = held.closeAsync().exceptionally(lost -> null);
            return () -> {
                closed.join();
                check.run();
            };
        };
    }

    /** Stands for a process that has been woken, and has yet to ask for the free key. */
    private void placeAWaiter(String key) {
        String script = "return redis.call('ZADD', 'lock:\\255{7x6}q' .. ARGV[1], 1e15, 'mpeer', 1e13, '~mpeer')";
        server.call("EVAL", script, 0, key);
    }

    private String valueOf(String key) {
        return String.valueOf(server.call("GET", "lock:" + key));
    }
}

package io.github.redislock.faults;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Conditions.throughout;
import static io.github.redislock.testkit.Threads.inThread;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.spi.ILoggingEvent;
import io.github.redislock.LockHandle;
import io.github.redislock.LockListener;
import io.github.redislock.LockLostException;
import io.github.redislock.RedisLock;
import io.github.redislock.strategy.InMemoryRedisLock;
import io.github.redislock.support.AnyKind;
import io.github.redislock.support.Client;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.Relay;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Callers' code that throws, blocks or dies, which must harm nobody else. */
class CallersCodeTest {

    private static final int SLEEPERS = 40;

    @AutoClose
    final Rig rig = new Rig();

    final RedisServer server = rig.server();
    final CompletableFuture<Void> alarm = new CompletableFuture<>();
    final AtomicInteger asleep = new AtomicInteger();

    @AfterEach
    void wakeSleepers() {
        alarm.complete(null);
    }

    @ParameterizedTest
    @EnumSource
    void aListenerThatThrowsAnErrorLeavesNoKeyBehind(Client client) {
        RedisLock lock = rig.lock(Stack.token(client), server.port());
        Rig.admin(lock).addListener(listener(name -> {
            throw new NoClassDefFoundError("a listener's own fault");
        }));

        for (AnyKind kind : AnyKind.values()) {
            kind.of(lock, "k").run(Rig.LONG, lease -> {});
            kind.of(lock, "k")
                    .acquireAsync(Rig.LONG)
                    .thenCompose(LockHandle::closeAsync)
                    .join();
        }

        assertThat(server.call("EXISTS", "lock:k", "lock:!k")).isEqualTo(0L);
        assertThat(Rig.admin(lock).holders()).isZero();
    }

    @ParameterizedTest
    @EnumSource
    @Tag("thorough")
    void sleepingContinuationsCallbacksAndListenersDelayNobodyElse(Client client) throws Exception {
        Relay relay = rig.relay(server);
        RedisLock lock = rig.lock(Stack.token(client), relay.port());
        RedisLock successor = rig.lock(Stack.token(client), server.port());
        Rig.admin(lock).addListener(listener(name -> {
            if (name.equals("sleepy")) {
                sleep();
            }
        }));
        for (int i = 0; i < SLEEPERS; i++) {
            successor.tryLock("continuation " + i, "id", 60_000);
            lock.mutex("continuation " + i).acquireAsync(Rig.LONG).thenRun(this::sleep);
            successor.releaseLock("continuation " + i, "id");
            lock.mutex("listener " + i).named("sleepy").acquireAsync(Rig.LONG);
            lock.mutex("callback " + i)
                    .expiringAfter(ofMillis(500))
                    .acquire(Rig.LONG)
                    .onLost(this::sleep);
        }
        eventually(ofSeconds(5), () -> asleep.get() >= 3 * SLEEPERS);

        LockHandle handle = lock.mutex("k").acquireAsync(Rig.LONG).get(1, SECONDS);
        CompletableFuture<Long> told = Rig.lossOf(handle);
        throughout(Rig.LEASE, handle::isHeld);
        relay.stall();

        successor.mutex("k").run(Rig.LONG, lease -> assertThat(told).isDone());
    }

    @ParameterizedTest
    @EnumSource
    void aLockWhoseThreadDiedIsFreedWithAWarning(Stack stack) {
        List<ILoggingEvent> log = rig.log();
        RedisLock lock = rig.lock(stack, server.port());
        List<String> keys =
                Stream.of(AnyKind.values()).map(kind -> stack + " " + kind).toList();

        inThread(() -> {
                    Stream.of(AnyKind.values())
                            .forEach(kind ->
                                    kind.of(lock, stack + " " + kind).asLock().lock());
                    return lock.mutex("fixed")
                            .expiringAfter(ofMinutes(10))
                            .asLock()
                            .tryLock();
                })
                .join();

        lock.allOf(keys).run(Rig.LEASE.multipliedBy(2), lease -> {});
        lock.mutex("fixed").run(Rig.LEASE, lease -> {});
        eventually(() -> log.stream()
                .anyMatch(event -> event.getFormattedMessage().contains("without unlocking '" + keys.get(0))));
    }

    @ParameterizedTest
    @EnumSource
    void aKeyThatIsDeletedDuringHandOversIsReportedWhenTheirTurnEnds(Stack stack) throws Exception {
        RedisLock lock = rig.lock(stack, server.port());
        LockHandle first = lock.mutex("k").acquire(Rig.LONG);
        List<CompletableFuture<LockHandle>> turn = Stream.generate(
                        () -> lock.mutex("k").acquireAsync(Rig.LONG))
                .limit(3)
                .toList();
        first.close();
        turn.get(0).join();

        server.call("DEL", "lock:k");

        assertThat(turn.stream().map(wait -> catchThrowable(wait.join()::close)))
                .filteredOn(failure -> failure instanceof LockLostException)
                .hasSize(1);
    }

    private void sleep() {
        asleep.incrementAndGet();
        alarm.orTimeout(1, TimeUnit.MINUTES).join();
    }

    /** Runs {@code reaction} at every event that is not on the caller's thread by definition. */
    private static LockListener listener(Consumer<String> reaction) {
        return new LockListener() {
            @Override
            public Consumer<Outcome> waitStarted(String name) {
                return outcome -> reaction.accept(name);
            }

            @Override
            public void released(String name, Duration heldFor) {
                reaction.accept(name);
            }

            @Override
            public void lost(String name) {
                reaction.accept(name);
            }
        };
    }

    @Test
    void aLeadersWorkThatFindsAnotherLockBusyIsLoggedAsAFailure() {
        List<ILoggingEvent> log = rig.log();
        RedisLock lock = rig.own(new InMemoryRedisLock());
        lock.tryLock("taken", "other", 60_000);

        lock.lead("leader with busy work", lease -> lock.mutex("taken").run(Duration.ZERO, inner -> {}));

        eventually(
                Duration.ofSeconds(10),
                () -> log.stream()
                        .anyMatch(event -> event.getLevel() == Level.ERROR
                                && event.getFormattedMessage().contains("leader with busy work")));
    }
}

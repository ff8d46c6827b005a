package io.github.redislock.faults;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Conditions.throughout;
import static io.github.redislock.testkit.Threads.inParallel;
import static io.github.redislock.testkit.Threads.inThread;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.redislock.LockHandle;
import io.github.redislock.LockListener;
import io.github.redislock.LockLostException;
import io.github.redislock.LockSettings;
import io.github.redislock.LockUnavailableException;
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
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A holder or waiter whose link to Redis is cut, stalled or slow. */
class LinkFaultTest {

    /** What a busy test machine may add to a promised bound before the test thread gets to read the clock. */
    private static final Duration SCHEDULING = ofMillis(250);

    @AutoClose
    final Rig rig = new Rig();

    final RedisServer server = rig.server();
    final Relay relay = rig.relay(server);

    @ParameterizedTest
    @EnumSource
    void aCutAfterAcquireRanStillAcquires(Stack stack) {
        RedisLock lock = behindRelay(stack);
        for (AnyKind kind : AnyKind.values()) {
            relay.cutAfter("_take");
            kind.of(lock, "k").tryAcquire().orElseThrow().close();
            assertThat(relay.sprung()).isTrue();
            assertThat(exists()).isFalse();
        }
        relay.cutAfter("_take");
        assertThat(lock.tryLock("k", "id", 30_000)).isTrue();
        relay.cutAfter("_take");
        assertThat(lock.tryLock("k", "id", 30_000)).isFalse();
    }

    @ParameterizedTest
    @EnumSource
    void aReplyThatNeverComesIsUnavailableOnTimeAndOrphansNothing(Stack stack) {
        RedisLock lock = behindRelay(stack);
        lock.tryLock("kept", "id", 60_000);
        relay.stallReplies();
        long start = System.nanoTime();
        inParallel(
                4,
                thread -> assertThatThrownBy(() -> {
                            switch (thread) {
                                case 0 ->
                                    lock.mutex("k").expiringAfter(ofMinutes(1)).tryAcquire();
                                case 1 ->
                                    lock.shared("s").expiringAfter(ofMinutes(1)).tryAcquire();
                                case 2 -> lock.tryLock("id", "id", 60_000);
                                default -> lock.tryLock("kept", "id", 60_000);
                            }
                        })
                        .isInstanceOf(LockUnavailableException.class));
        assertThat(Rig.since(start)).isLessThan(Rig.TIMEOUT.plus(SCHEDULING));
        relay.heal();
        eventually(
                ofSeconds(3),
                () -> server.call("EXISTS", "lock:k", "lock:s", "lock:id").equals(0L));
        assertThat(lock.releaseLock("kept", "id")).isTrue();
    }

    @ParameterizedTest
    @EnumSource
    void aReplyThatComesAfterTheLeaseIsNoSuccess(Stack stack) {
        RedisLock lock = rig.lock(stack, Endpoint.at(relay.port()), LockSettings.defaults());
        relay.delay(ofMillis(400));
        assertThatThrownBy(() -> lock.mutex("k").renewing(ofMillis(300)).tryAcquire())
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContaining("only after");
        assertThatThrownBy(() -> lock.tryLock("id", "id", 300))
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContaining("only after");
    }

    @ParameterizedTest
    @EnumSource
    void aCutAfterReleaseRanIsACleanClose(Stack stack) throws Exception {
        RedisLock lock = behindRelay(stack);
        for (AnyKind kind : AnyKind.values()) {
            LockHandle handle = kind.of(lock, "k").acquire(Rig.LONG);
            relay.cutAfter("release");
            handle.close();
            assertThat(relay.sprung()).isTrue();
        }
        lock.tryLock("k", "id", 30_000);
        relay.cutAfter("release");
        assertThat(lock.releaseLock("k", "id")).isTrue();
    }

    @ParameterizedTest
    @EnumSource
    void aReleaseDuringAnOutageIsCleanAndFreesTheKeyAfterwards(Stack stack) throws Exception {
        RedisLock lock = behindRelay(stack);
        LockHandle handle = lock.mutex("k").renewing(ofMinutes(1)).acquire(Rig.LONG);
        String deadline = "" + (System.currentTimeMillis() + 60_000);
        lock.lock("deadline", deadline);
        lock.tryLock("id", "id", 60_000);
        relay.refuse();
        handle.close();
        lock.unlock("deadline", deadline);
        assertThatThrownBy(() -> lock.releaseLock("id", "id")).isInstanceOf(LockUnavailableException.class);
        assertThat(Rig.admin(lock).holders()).isZero();
        relay.heal();
        eventually(
                ofSeconds(3),
                () -> server.call("EXISTS", "lock:k", "lock:deadline", "lock:id")
                        .equals(0L));
    }

    @ParameterizedTest
    @EnumSource
    void anInterruptBeforeOrDuringAcquireLeavesNoKey(Stack stack) {
        RedisLock lock = behindRelay(stack);
        Lockable lasting = lock.mutex("k").renewing(ofMinutes(1));
        Thread.currentThread().interrupt();
        assertThatThrownBy(() -> lasting.acquire(Rig.LONG)).isInstanceOf(InterruptedException.class);
        assertThat(exists()).isFalse();

        relay.stallReplies();
        Thread caller = Thread.currentThread();
        inThread(() -> {
            eventually(this::exists);
            caller.interrupt();
            return caller;
        });
        assertThatThrownBy(() -> lasting.acquire(Rig.LONG)).isInstanceOf(InterruptedException.class);
        relay.heal();
        eventually(ofSeconds(3), () -> !exists());
        assertThat(Rig.admin(lock).holders()).isZero();
    }

    @ParameterizedTest
    @EnumSource
    void releaseWorksWithTheInterruptFlagSetAndLeavesItSet(Stack stack) throws Exception {
        RedisLock lock = behindRelay(stack);
        LockHandle handle = lock.mutex("k").acquire(Rig.LONG);
        server.call("SCRIPT", "FLUSH");
        Thread.currentThread().interrupt();
        handle.close();
        boolean retaken = lock.tryLock("k", "id", 30_000) && lock.releaseLock("k", "id");
        assertThat(Thread.interrupted()).isTrue();
        assertThat(retaken).isTrue();
    }

    @ParameterizedTest
    @EnumSource
    void aPartitionedHolderIsToldBeforeAnyoneElseAcquires(Stack stack) throws Exception {
        RedisLock other = rig.lock(stack, server.port());
        // The client's timeout is longer than the lease, so every call is still hanging when the lease ends.
        RedisLock lock = rig.lock(stack, Endpoint.at(relay.port()), Rig.QUICK.withCommandTimeout(Rig.LONG));
        LockHandle handle = lock.mutex("k").acquire(Rig.LONG);
        CompletableFuture<Long> told = Rig.lossOf(handle);
        relay.stall();
        other.mutex("k").run(Rig.LONG, lease -> assertThat(told).isDone());
        relay.heal();
        throughout(ofMillis(200), () -> !handle.isHeld() && !exists());
        assertThatThrownBy(handle::close).isInstanceOf(LockLostException.class);
    }

    @ParameterizedTest
    @EnumSource
    void aShortOutageAcrossARenewalLosesNothing(Stack stack) throws Exception {
        RedisLock lock = behindRelay(stack);
        CompletableFuture<String> failedRenewal = new CompletableFuture<>();
        Rig.admin(lock).addListener(new LockListener() {
            @Override
            public void renewalFailed(String name) {
                failedRenewal.complete(name);
            }
        });
        try (LockHandle handle = lock.mutex("k").named("job").acquire(Rig.LONG)) {
            relay.refuse();
            assertThat(failedRenewal.join()).isEqualTo("job");
            relay.heal();
            throughout(Rig.LEASE, handle::isHeld);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aConnectionThatDiesSilentlyIsReplacedWithinTheLease(Client client) throws Exception {
        // A slow heartbeat, so that the renewal is what finds the connection dead.
        RedisLock lock = rig.lock(Stack.token(client), Endpoint.at(relay.port()), Rig.QUICK.withLease(Rig.LONG));
        try (LockHandle handle = lock.mutex("k").renewing(ofSeconds(3)).acquire(Rig.LONG)) {
            relay.holdBack("_extend");
            throughout(ofMillis(3200), handle::isHeld);
            assertThat(relay.sprung()).isTrue();
        }
    }

    @ParameterizedTest
    @EnumSource
    void aWaiterOutlastsAnOutageAndOtherwiseFailsOnTime(Client client) {
        RedisLock lock = behindRelay(Stack.token(client));
        relay.refuse();
        CompletableFuture<LockHandle> patient = lock.mutex("k").acquireAsync(Rig.LONG);
        long start = System.nanoTime();
        assertThatThrownBy(() -> lock.mutex("k").acquire(ofMillis(500))).isInstanceOf(LockUnavailableException.class);
        assertThat(Rig.since(start)).isBetween(ofMillis(500), Rig.TIMEOUT.plusMillis(500));
        relay.heal();
        patient.join().close();
    }

    @ParameterizedTest
    @EnumSource
    void aWaiterWhoseSubscriberIsKilledAtTheReleaseAcquiresWithinASecond(Stack stack) throws Exception {
        RedisLock holder = rig.lock(stack, server.port());
        LockHandle handle = holder.mutex("k").renewing(ofMinutes(1)).acquire(Rig.LONG);
        CompletableFuture<LockHandle> waiter = behindRelay(stack).mutex("k").acquireAsync(Rig.LONG);
        Rig.awaitQueue(holder, "k", 1);
        eventually(() -> subscribers() == 2);
        server.call("CLIENT", "KILL", "TYPE", "pubsub");
        handle.close();
        assertThat(waiter).succeedsWithin(ofSeconds(1));
        eventually(() -> subscribers() == 2);
    }

    private int subscribers() {
        return ((List<?>) server.call("PUBSUB", "CHANNELS")).size();
    }

    private RedisLock behindRelay(Stack stack) {
        return rig.lock(stack, relay.port());
    }

    private boolean exists() {
        return server.call("EXISTS", "lock:k").equals(1L);
    }
}

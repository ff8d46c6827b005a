package io.github.redislock.contract;

import static io.github.redislock.testkit.Threads.inThread;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.redislock.Lease;
import io.github.redislock.LockBusyException;
import io.github.redislock.LockHandle;
import io.github.redislock.LockLostException;
import io.github.redislock.support.AnyKind;
import io.github.redislock.support.Rig;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The guarantees that every kind of lock shares. */
interface EveryKindContract extends Fleet {

    @ParameterizedTest
    @EnumSource
    default void aLeaseIsRenewedUntilItsKeyIsDeleted(AnyKind kind) throws Exception {
        String key = key();
        LockHandle handle = kind.of(a(), key).renewing(ofMillis(900)).acquire(Rig.LONG);
        CompletableFuture<Long> told = Rig.lossOf(handle);
        assertThat(b().mutex(key).tryAcquire(ofSeconds(1))).isEmpty();
        handle.ensureHeld();

        takeAway(key);
        assertThat(told).succeedsWithin(ofMillis(900));
        assertThat(handle.isHeld()).isFalse();
        assertThat(exists(key)).isFalse();
        assertThatThrownBy(handle::close).isInstanceOf(LockLostException.class).hasMessageContaining("no longer has");
        assertThatCode(handle::close).doesNotThrowAnyException();
    }

    @ParameterizedTest
    @EnumSource
    default void busyComesNoSoonerThanTheWait(AnyKind kind) {
        String key = key();
        b().tryLock(key, "id", 30_000);
        long start = System.nanoTime();
        assertThatThrownBy(() -> kind.of(a(), key).acquire(ofMillis(100)))
                .isInstanceOf(LockBusyException.class)
                .hasMessageContaining(key);
        assertThat(Rig.since(start)).isBetween(ofMillis(100), ofMillis(2100));
        assertThatThrownBy(kind.of(a(), key).acquireAsync(Duration.ZERO)::join)
                .hasCauseInstanceOf(LockBusyException.class);
    }

    @ParameterizedTest
    @EnumSource
    default void anAsynchronousWaitEndsOnACallbackThread(AnyKind kind) {
        String key = key();
        b().tryLock(key, "id", 30_000);
        CompletableFuture<String> thread = kind.of(a(), key)
                .acquireAsync(Rig.LONG)
                .thenApply(handle -> {
                    handle.close();
                    return Thread.currentThread().getName();
                });
        b().releaseLock(key, "id");
        assertThat(thread.join()).isEqualTo("redis-lock-callback");
    }

    @ParameterizedTest
    @EnumSource
    default void cancellingLeavesNothingHeldWheneverItComes(AnyKind kind) {
        String key = key();
        for (int i = 0; i < 30; i++) {
            CompletableFuture<LockHandle> wait = kind.of(a(), key).acquireAsync(Rig.LONG);
            LockSupport.parkNanos(i * 30_000L); // Sweeps the cancellation across the round trip.
            if (!wait.cancel(false)) {
                wait.join().close();
            }
        }
        assertThat(b().mutex(key).call(ofSeconds(3), Lease::isHeld)).isTrue();
    }

    @ParameterizedTest
    @EnumSource
    default void anInterruptedWaiterLeavesNothingBehind(AnyKind kind) throws Exception {
        String key = key();
        b().tryLock(key, "id", 30_000);
        CompletableFuture<Thread> waiter = new CompletableFuture<>();
        CompletableFuture<LockHandle> wait = inThread(() -> {
            waiter.complete(Thread.currentThread());
            return kind.of(a(), key).acquire(Rig.LONG);
        });
        Rig.awaitQueue(b(), key, 1);
        waiter.join().interrupt();
        assertThatThrownBy(wait::join).hasCauseInstanceOf(InterruptedException.class);
        b().releaseLock(key, "id");
        assertThat(c().mutex(key).call(ofSeconds(3), Lease::isHeld)).isTrue();
    }
}

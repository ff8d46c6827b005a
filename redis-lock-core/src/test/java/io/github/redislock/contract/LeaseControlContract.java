package io.github.redislock.contract;

import static io.github.redislock.testkit.Conditions.throughout;
import static io.github.redislock.testkit.Threads.inParallel;
import static io.github.redislock.testkit.Threads.inThread;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.redislock.LockAdmin;
import io.github.redislock.LockBusyException;
import io.github.redislock.LockHandle;
import io.github.redislock.LockLostException;
import io.github.redislock.Lockable;
import io.github.redislock.support.AnyKind;
import io.github.redislock.support.Rig;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.ReadWriteLock;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Changing a lease that is held, and asking about it. */
interface LeaseControlContract extends Fleet {

    @ParameterizedTest
    @EnumSource
    default void aFixedLeaseIsExtendedAndShortenedByHand(AnyKind kind) throws Exception {
        String key = key();
        LockHandle handle = kind.of(a(), key).expiringAfter(ofSeconds(1)).acquire(Rig.LONG);
        handle.extend(ofMinutes(1));
        assertThat(b().admin().describe(key).orElseThrow().millisLeft()).isBetween(50_000L, 60_002L);

        handle.extend(ofMillis(400));
        b().mutex(key).run(ofSeconds(5), lease -> assertThat(handle.isHeld()).isFalse());
        assertThatThrownBy(() -> handle.extend(ofMinutes(1))).isInstanceOf(LockLostException.class);
    }

    @Test
    default void anExtensionOutlivesTheOldEndAndFindsALoss() throws Exception {
        String key = key();
        LockHandle handle = a().mutex(key).expiringAfter(ofMillis(600)).acquire(Rig.LONG);
        handle.extend(ofSeconds(8));
        throughout(ofMillis(700), handle::isHeld);
        takeAway(key);
        assertThatThrownBy(() -> handle.extend(ofSeconds(8))).isInstanceOf(LockLostException.class);
        try (LockHandle renewing = a().mutex(key).acquire(Rig.LONG)) {
            assertThatIllegalStateException()
                    .isThrownBy(() -> renewing.extend(ofSeconds(8)))
                    .withMessageContaining("expiringAfter");
            assertThatIllegalArgumentException().isThrownBy(() -> renewing.extend(Duration.ZERO));
        }
    }

    @Test
    default void aMaximumHoldEndsARenewingLease() throws Exception {
        LockHandle handle =
                a().allOf(List.of(key(), key())).holdingAtMost(ofMillis(200)).acquire(Rig.LONG);
        assertThat(Rig.lossOf(handle)).succeedsWithin(ofSeconds(3));
        assertThatThrownBy(handle::close).hasMessageContaining("max-hold");
    }

    @Test
    default void aDowngradeLetsReadersInAndNoWriter() throws Exception {
        String key = key();
        ReadWriteLock lock = a().readWriteLock(key);
        assertThat(lock.writeLock().tryLock()).isTrue();
        CompletableFuture<LockHandle> reader = b().shared(key).acquireAsync(Rig.LONG);
        Rig.awaitQueue(c(), key, 1);
        assertThat(lock.readLock().tryLock()).isTrue();
        lock.writeLock().unlock();

        reader.get(5, SECONDS).close();
        inParallel(1, local -> a().shared(key).tryAcquire().orElseThrow().close());
        assertThat(c().mutex(key).tryAcquire()).isEmpty();
        assertThat(a().shared(key).isHeldByCurrentThread()).isTrue();
        assertThat(a().mutex(key).isHeldByCurrentThread()).isFalse();
        assertThatThrownBy(lock.writeLock()::lock).hasMessageContaining("upgrade");
        lock.readLock().unlock();
        assertThat(exists(key)).isFalse();
    }

    @Test
    default void onlyScopesOfThisThreadCountAsHeldByIt() throws Exception {
        String key = key();
        Lockable mutex = a().mutex(key);
        mutex.run(Rig.LONG, lease -> {
            assertThat(mutex.isHeldByCurrentThread()).isTrue();
            assertThat(a().allOf(List.of(key, key())).isHeldByCurrentThread()).isFalse();
            assertThat(b().mutex(key).isHeldByCurrentThread()).isFalse();
            assertThat(inThread(mutex::isHeldByCurrentThread).join()).isFalse();
        });
        try (LockHandle handle = mutex.acquire(Rig.LONG)) {
            assertThat(handle.isHeld() && !mutex.isHeldByCurrentThread()).isTrue();
        }
    }

    @ParameterizedTest
    @EnumSource
    default void aBusyExceptionNamesTheHolder(AnyKind kind) throws Exception {
        String key = key();
        try (LockHandle held = kind.of(a(), key).acquire(Rig.LONG)) {
            for (Lockable wanted : List.of(b().mutex(key), b().allOf(List.of(key, key())), a().mutex(key))) {
                assertThatThrownBy(() -> wanted.run(Duration.ZERO, lease -> held.ensureHeld()))
                        .isInstanceOfSatisfying(LockBusyException.class, busy -> {
                            assertThat(busy.holder().orElseThrow().application())
                                    .isEqualTo("a");
                            assertThat(busy)
                                    .hasMessageContaining("held by a (pid "
                                            + ProcessHandle.current().pid());
                            assertThat(busy.keys()).contains(key);
                        });
            }
        }
    }

    @Test
    default void aHealthyStoreHasNoObstacle() {
        LockAdmin.Status status = a().admin().status();
        assertThat(status.obstacle()).isEmpty();
        assertThat(status.protections()).isNotEmpty();
    }
}

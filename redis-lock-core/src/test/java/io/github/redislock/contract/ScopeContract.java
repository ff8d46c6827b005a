package io.github.redislock.contract;

import static io.github.redislock.testkit.Threads.inParallel;
import static io.github.redislock.testkit.Threads.inThread;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.redislock.Lease;
import io.github.redislock.LockBusyException;
import io.github.redislock.LockException;
import io.github.redislock.LockHandle;
import io.github.redislock.LockLostException;
import io.github.redislock.Lockable;
import io.github.redislock.LockedAction;
import io.github.redislock.support.Rig;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.Lock;
import org.junit.jupiter.api.Test;

interface ScopeContract extends Fleet {

    @Test
    default void onlyTheFailureOfItsOwnWorkGivesUpAMinimumHold() {
        String key = key();
        Lockable once = a().mutex(key).holdingAtLeast(ofSeconds(30)).releasingOnFailure();
        LockedAction<IOException> failing = lease -> {
            throw new IOException();
        };

        assertThatThrownBy(() -> once.run(Rig.LONG, failing)).isInstanceOf(IOException.class);
        assertThat(exists(key)).isFalse();

        once.run(
                Rig.LONG,
                lease -> assertThatThrownBy(() -> once.run(Rig.LONG, failing)).isInstanceOf(IOException.class));
        assertThat(exists(key)).isTrue();

        String other = key();
        assertThatThrownBy(() -> a().mutex(other).holdingAtLeast(ofSeconds(30)).run(Rig.LONG, failing))
                .isInstanceOf(IOException.class);
        assertThat(exists(other)).isTrue();
    }

    @Test
    default void scopesReenterWithTheOuterLease() {
        String key = key();
        a().mutex(key).run(Rig.LONG, outer -> {
            assertThat(a().mutex(key).call(Duration.ZERO, Lease::fencingToken)).isEqualTo(outer.fencingToken());
            assertThat(a().shared(key).call(Duration.ZERO, Lease::fencingToken)).isEqualTo(outer.fencingToken());
            assertThat(outer.isHeld()).isTrue();
            assertThat(b().mutex(key).tryAcquire()).isEmpty();
            assertThatThrownBy(inThread(() -> a().mutex(key).call(Duration.ZERO, Lease::key))::join)
                    .hasCauseInstanceOf(LockBusyException.class);
        });
        assertThat(exists(key)).isFalse();
    }

    @Test
    default void reentryAfterALossIsRefused() {
        String key = key();
        AtomicReference<Throwable> reentry = new AtomicReference<>();
        assertThatThrownBy(() -> a().mutex(key).expiringAfter(ofMillis(300)).run(Rig.LONG, lease -> {
                    Rig.lossOf(lease).join();
                    reentry.set(catchThrowable(() -> a().mutex(key).run(Rig.LONG, inner -> {})));
                }))
                .isInstanceOf(LockLostException.class);
        assertThat(reentry.get()).isInstanceOf(LockLostException.class);
    }

    @Test
    default void theBodysExceptionStaysPrimary() {
        String key = key();
        IOException failure = new IOException("body");
        assertThatThrownBy(() -> a().mutex(key).run(Rig.LONG, lease -> {
                    takeAway(key);
                    throw failure;
                }))
                .isSameAs(failure);
        assertThat(failure.getSuppressed()).singleElement().isInstanceOf(LockLostException.class);
    }

    @Test
    default void anInterruptedScopeDoesNotRunAndKeepsTheFlag() {
        String key = key();
        AtomicBoolean ran = new AtomicBoolean();
        Thread.currentThread().interrupt();
        Throwable thrown = catchThrowable(() -> a().mutex(key).run(Rig.LONG, lease -> ran.set(true)));
        assertThat(Thread.interrupted()).isTrue();
        assertThat(thrown).isInstanceOf(LockException.class).hasCauseInstanceOf(InterruptedException.class);
        assertThat(ran).isFalse();
    }

    @Test
    default void theLockViewIsOwnedByItsThreadAndReenters() throws Exception {
        String key = key();
        Lock view = a().mutex(key).asLock();
        assertThat(view.tryLock()).isTrue();
        assertThat(a().mutex(key).asLock().tryLock(1, SECONDS)).isTrue();
        inParallel(1, thread -> {
            assertThat(view.tryLock()).isFalse();
            assertThatThrownBy(view::unlock).isInstanceOf(IllegalMonitorStateException.class);
        });
        view.unlock();
        assertThat(a().mutex(key).call(Duration.ZERO, Lease::isHeld)).isTrue();
        assertThat(exists(key)).isTrue();
        view.unlock();
        assertThat(exists(key)).isFalse();
        assertThatThrownBy(view::unlock).isInstanceOf(IllegalMonitorStateException.class);
    }

    @Test
    default void theLockViewWaitsThroughAnInterruptUnlessAskedNotTo() throws Exception {
        String key = key();
        LockHandle holder = b().mutex(key).acquire(Rig.LONG);
        Lock view = a().mutex(key).asLock();
        CompletableFuture<Boolean> flagKept = inThread(() -> {
            Thread.currentThread().interrupt();
            assertThatThrownBy(view::lockInterruptibly).isInstanceOf(InterruptedException.class);
            Thread.currentThread().interrupt();
            view.lock();
            try {
                return Thread.currentThread().isInterrupted();
            } finally {
                view.unlock();
            }
        });
        awaitWaiters(a(), 1);
        holder.close();
        assertThat(flagKept.join()).isTrue();
    }
}

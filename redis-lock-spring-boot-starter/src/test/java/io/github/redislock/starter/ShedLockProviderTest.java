package io.github.redislock.starter;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Conditions.throughout;
import static io.github.redislock.testkit.Threads.inThread;
import static java.time.Duration.ZERO;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.redislock.LockUnavailableException;
import io.github.redislock.RedisLock;
import io.github.redislock.adapter.ShedLockProvider;
import io.github.redislock.strategy.InMemoryRedisLock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import net.javacrumbs.shedlock.core.AbstractSimpleLock;
import net.javacrumbs.shedlock.core.DefaultLockingTaskExecutor;
import net.javacrumbs.shedlock.core.LockAssert;
import net.javacrumbs.shedlock.core.LockConfiguration;
import net.javacrumbs.shedlock.core.LockExtender;
import net.javacrumbs.shedlock.core.LockProvider;
import net.javacrumbs.shedlock.core.SimpleLock;
import net.javacrumbs.shedlock.spring.annotation.EnableSchedulerLock;
import net.javacrumbs.shedlock.spring.annotation.SchedulerLock;
import net.javacrumbs.shedlock.support.KeepAliveLockProvider;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;

/** Compiled against ShedLock 6, and run on 7 as well. */
class ShedLockProviderTest extends StarterTestBase {

    @AutoClose
    final InMemoryRedisLock here = new InMemoryRedisLock();

    @AutoClose
    final InMemoryRedisLock there = here.anotherProcess();

    final ShedLockProvider provider = new ShedLockProvider(here);

    @EnableSchedulerLock(defaultLockAtMostFor = "10m")
    static class Locks {
        @Bean
        LockProvider lockProvider(RedisLock lock) {
            return new ShedLockProvider(lock);
        }
    }

    static class Tasks {
        @SchedulerLock(name = "sweep")
        public void sweep(Runnable work) {
            LockAssert.assertLocked();
            work.run();
        }

        @SchedulerLock(name = "report", lockAtLeastFor = "5m")
        public void report(Runnable work) {
            work.run();
        }
    }

    @Test
    void annotatedMethodsExcludeEachOtherAcrossApplications() {
        var instance = app.withUserConfiguration(Locks.class, Tasks.class);
        instance.run(one -> instance.run(two -> {
            Tasks first = one.getBean(Tasks.class);
            Tasks second = two.getBean(Tasks.class);
            List<String> ran = new ArrayList<>();
            first.sweep(() -> {
                assertThat(minutesLeft("sweep")).isBetween(9.0, 10.0);
                first.sweep(() -> ran.add("nested"));
                CompletableFuture.runAsync(() -> second.sweep(() -> ran.add("overlap")))
                        .join();
                LockExtender.extendActiveLock(ofMinutes(60), ZERO);
                assertThat(minutesLeft("sweep")).isBetween(59.0, 60.0);
            });
            second.sweep(() -> ran.add("next"));
            assertThat(held("sweep")).isFalse();

            first.report(() -> ran.add("report"));
            second.report(() -> ran.add("too soon"));
            assertThat(minutesLeft("report")).isBetween(4.0, 5.0);
            assertThat(ran).containsExactly("nested", "next", "report");
        }));
    }

    @Test
    @Tag("thorough")
    void aTaskThatEndsWhileRedisIsFrozenSucceedsAndItsLockIsReleasedLater() {
        app.withUserConfiguration(Locks.class, Tasks.class).run(context -> {
            Tasks tasks = context.getBean(Tasks.class);
            List<String> ran = new ArrayList<>();
            try {
                tasks.sweep(server::pause);
                assertThatThrownBy(() -> tasks.report(() -> ran.add("unlocked")))
                        .isInstanceOf(LockUnavailableException.class);
            } finally {
                server.resume();
            }
            eventually(() -> !held("sweep") && !held("report"));
            assertThat(ran).isEmpty();
        });
    }

    @Test
    void aLockIsNotReenteredAndAnyThreadMayUnlockItOnce() {
        SimpleLock lock = take(ofMinutes(10), ZERO);
        assertThat(provider.lock(terms(ofMinutes(10), ZERO))).isEmpty();
        CompletableFuture.runAsync(lock::unlock).join();

        take(ofMinutes(10), ZERO);
        assertThatIllegalStateException().isThrownBy(lock::unlock);
        assertThatIllegalStateException().isThrownBy(() -> lock.extend(ofMinutes(1), ZERO));
        assertThat(isHeld()).isTrue();
    }

    @Test
    void anInterruptedTaskStillUnlocks() {
        SimpleLock lock = take(ofMinutes(10), ZERO);
        Thread.currentThread().interrupt();
        lock.unlock();
        assertThat(List.of(Thread.interrupted(), isHeld())).containsExactly(true, false);
    }

    @Test
    void aLockEndsAfterLockAtMostForAndItsHolderThenSparesTheNext() {
        for (Duration atLeast : List.of(ZERO, ofMinutes(5))) {
            SimpleLock late = take(ofMinutes(10), atLeast);
            assertEndsAfter(10);
            take(ofMinutes(20), ZERO);
            assertThat(late.extend(ofMinutes(1), ZERO)).isEmpty();
            late.unlock();
            assertEndsAfter(20);
        }
    }

    @Test
    void lockAtLeastForCountsFromTheStart() {
        Instant start = Instant.now().minus(ofMinutes(2));
        provider.lock(new LockConfiguration(start, "job", ofMinutes(10), ofMinutes(5)))
                .orElseThrow()
                .unlock();
        assertEndsAfter(3);

        provider.lock(new LockConfiguration(start, "job", ofMinutes(10), ofMinutes(1)))
                .orElseThrow()
                .unlock();
        assertThat(isHeld()).isFalse();
    }

    @Test
    void aLockAtMostForThatIsZeroOrPastGetsNoLockAndAHugeOneDoes() {
        assertThat(provider.lock(terms(ZERO, ZERO))).isEmpty();
        assertThat(provider.lock(new LockConfiguration(Instant.EPOCH, "job", ofMinutes(10), ZERO)))
                .isEmpty();
        assertThat(isHeld()).isFalse();

        SimpleLock lock = take(ofDays(1_000_000), ZERO);
        assertThat(lock.extend(ZERO, ZERO)).isEmpty();
        assertThat(isHeld()).isTrue();
        lock.unlock();
        assertThat(isHeld()).isFalse();
    }

    @Test
    void badInputIsRefusedAndChangesNothing() {
        assertThatIllegalArgumentException().isThrownBy(() -> new ShedLockProvider(null));
        assertThatIllegalArgumentException().isThrownBy(() -> new ShedLockProvider(here, null));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> provider.lock(new LockConfiguration(Instant.now(), " ", ofMinutes(1), ZERO)));
        SimpleLock lock = take(ofMinutes(10), ZERO);
        assertThatIllegalArgumentException().isThrownBy(() -> lock.extend(ofMinutes(1), ofMinutes(2)));
        lock.unlock();
        assertThat(isHeld()).isFalse();
    }

    @Test
    void anExtensionReplacesTheLockAndBothOfItsTimes() {
        SimpleLock lock = take(ofMinutes(10), ofMinutes(5));
        SimpleLock longer = lock.extend(ofMinutes(30), ofMinutes(20)).orElseThrow();
        assertThatIllegalStateException().isThrownBy(lock::unlock);
        longer.unlock();
        assertEndsAfter(20);

        assertThat(take(ofMinutes(10), ZERO).extend(ofMinutes(2), ZERO)).isPresent();
        assertEndsAfter(2);
    }

    @Test
    void aTaskThatExtendsTooLateIsToldSo() {
        Runnable task = () -> {
            here.advance(ofMinutes(11));
            LockExtender.extendActiveLock(ofMinutes(10), ZERO);
        };
        assertThatThrownBy(() ->
                        new DefaultLockingTaskExecutor(provider).executeWithLock(task, terms(ofMinutes(10), ZERO)))
                .isInstanceOf(LockExtender.LockCanNotBeExtendedException.class);
    }

    @Test
    void keepAliveKeepsTheLockPastLockAtMostFor() {
        List<Runnable> renewals = new ArrayList<>();
        ScheduledThreadPoolExecutor byHand = new ScheduledThreadPoolExecutor(1) {
            @Override
            public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, long delay, long period, TimeUnit unit) {
                renewals.add(task);
                return super.scheduleAtFixedRate(task, delay, period, unit);
            }
        };
        try {
            SimpleLock lock = new KeepAliveLockProvider(provider, byHand)
                    .lock(terms(ofMinutes(10), ZERO))
                    .orElseThrow();
            for (int i = 0; i < 4; i++) {
                here.advance(ofMinutes(5));
                renewals.get(0).run();
            }
            assertThat(isHeld()).isTrue();
            lock.unlock();
            assertThat(isHeld()).isFalse();
        } finally {
            byHand.shutdownNow();
        }
    }

    @Test
    void anExtensionOutlastsAShortOutage() {
        SimpleLock lock = take(ofMinutes(10), ZERO);
        here.setReachable(false);
        CompletableFuture<Optional<SimpleLock>> extended = inThread(() -> lock.extend(ofMinutes(20), ZERO));
        throughout(Duration.ofMillis(500), () -> !extended.isDone());

        here.setReachable(true);

        assertThat(extended.join()).isPresent();
        assertEndsAfter(20);
    }

    @Test
    @Tag("thorough")
    void anOutageFailsALockAndAnExtensionButNotAnUnlock() {
        SimpleLock lock = take(ofMinutes(10), ofMinutes(5));
        here.setReachable(false);
        assertThatThrownBy(() -> provider.lock(terms(ofMinutes(10), ZERO)))
                .isInstanceOf(LockUnavailableException.class);
        assertThatThrownBy(() -> lock.extend(ofMinutes(20), ZERO)).isInstanceOf(LockUnavailableException.class);
        lock.unlock();
        assertEndsAfter(10);
    }

    @Test
    void withAnOldProviderARefusalOrFailureThereLeavesNothingHeld() {
        LockConfiguration terms = terms(ofMinutes(10), ofMinutes(5));
        assertThat(new ShedLockProvider(here, unused -> Optional.empty()).lock(terms))
                .isEmpty();
        assertThat(isHeld()).isFalse();

        LockProvider broken = unused -> {
            throw new IllegalStateException();
        };
        assertThatIllegalStateException().isThrownBy(() -> new ShedLockProvider(here, broken).lock(terms));
        assertThat(isHeld()).isFalse();

        SimpleLock lock = new ShedLockProvider(here, unused -> Optional.of(() -> broken.lock(terms)))
                .lock(terms(ofMinutes(10), ZERO))
                .orElseThrow();
        assertThatThrownBy(() -> lock.extend(ofMinutes(20), ZERO)).isInstanceOf(UnsupportedOperationException.class);
        assertThatIllegalStateException().isThrownBy(lock::unlock);
        assertThat(isHeld()).isFalse();
    }

    @Test
    void anOldLockThatHasExpiredIsNeitherExtendedNorUnlockedAgain() {
        LockProvider expired = terms -> Optional.of(new AbstractSimpleLock(terms) {
            @Override
            protected void doUnlock() {}

            @Override
            protected Optional<SimpleLock> doExtend(LockConfiguration next) {
                return Optional.empty();
            }
        });
        SimpleLock lock = new ShedLockProvider(here, expired)
                .lock(terms(ofMinutes(10), ZERO))
                .orElseThrow();
        assertThat(lock.extend(ofMinutes(20), ZERO)).isEmpty();
        assertThat(lock.extend(ofMinutes(20), ZERO)).isEmpty();
        lock.unlock();
        assertThat(isHeld()).isFalse();
    }

    private void assertEndsAfter(int minutes) {
        here.advance(ofMinutes(minutes).minus(ofSeconds(30)));
        assertThat(isHeld()).isTrue();
        here.advance(ofSeconds(31));
        assertThat(isHeld()).isFalse();
    }

    private boolean isHeld() {
        return there.holderOf("job").isPresent();
    }

    private SimpleLock take(Duration atMost, Duration atLeast) {
        return provider.lock(terms(atMost, atLeast)).orElseThrow();
    }

    private static LockConfiguration terms(Duration atMost, Duration atLeast) {
        return new LockConfiguration(Instant.now(), "job", atMost, atLeast);
    }

    private static double minutesLeft(String key) {
        return (Long) server.call("PTTL", "lock:" + key) / 60_000.0;
    }
}

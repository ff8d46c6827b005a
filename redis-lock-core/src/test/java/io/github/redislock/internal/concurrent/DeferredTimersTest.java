package io.github.redislock.internal.concurrent;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.redislock.support.ManualScheduler;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DeferredTimersTest {

    private record Run(int timer, long at) {}

    final ManualScheduler scheduler = new ManualScheduler();

    @Test
    void eachTimerRunsWhenItWouldHaveWithoutTheDeferral() {
        for (int seed = 0; seed < 50; seed++) {
            ManualScheduler plain = new ManualScheduler();
            ManualScheduler beneath = new ManualScheduler();

            assertThat(runs(seed, beneath, new DeferredTimers(beneath::now, beneath::at)::at))
                    .as("seed %d", seed)
                    .isNotEmpty()
                    .containsExactlyInAnyOrderElementsOf(runs(seed, plain, plain::at));
        }
    }

    @Test
    void timersThatAreCancelledSoonShareOnePlaceInTheScheduler() {
        AtomicInteger places = new AtomicInteger();
        DeferredTimers timers = new DeferredTimers(scheduler::now, (nanos, task) -> {
            places.incrementAndGet();
            return scheduler.at(nanos, task);
        });

        IntStream.range(0, 1000)
                .forEach(number -> timers.at(SECONDS.toNanos(3), () -> {}).cancel());
        scheduler.advance(100, () -> {});

        assertThat(places).hasValue(1);
        assertThat(scheduler.isIdle()).isTrue();
    }

    @Test
    void timersThatFellDueDuringAPauseRunStraightAfterItInTheirOrder() {
        List<Integer> runs = new ArrayList<>();
        // Like the real scheduler, this runs those that are overdue in the order in which they were set.
        DeferredTimers timers = new DeferredTimers(
                scheduler::now, (nanos, task) -> scheduler.at(Math.max(nanos, scheduler.now()), task));
        IntStream.of(2, 1, 3).forEach(second -> timers.at(SECONDS.toNanos(second), () -> runs.add(second)));

        scheduler.jump(5000);
        scheduler.advance(0, () -> {});

        assertThat(runs).containsExactly(1, 2, 3);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void aPassingErrorInTheSchedulerLosesNoTimer(int failingCall) {
        List<Throwable> thrown = new ArrayList<>();
        AtomicInteger calls = new AtomicInteger();
        DeferredTimers timers = new DeferredTimers(scheduler::now, (nanos, task) -> {
            if (calls.incrementAndGet() == failingCall) {
                throw new OutOfMemoryError();
            }
            return scheduler.at(nanos, () -> thrown.add(catchThrowable(task::run)));
        });
        AtomicInteger runs = new AtomicInteger();

        thrown.add(catchThrowable(() -> timers.at(SECONDS.toNanos(1), () -> {})));
        IntStream.range(0, 5).forEach(number -> timers.at(SECONDS.toNanos(2), runs::incrementAndGet));
        scheduler.advance(3000, () -> {});

        assertThat(thrown).hasAtLeastOneElementOfType(OutOfMemoryError.class);
        assertThat(runs).hasValue(5);
    }

    /** Here timers are set as soon as the first is put off, so other threads add theirs meanwhile. */
    @Test
    void noTimerIsLostWhileOthersAreBeingSet() {
        long far = SECONDS.toNanos(1);
        Set<Long> set = ConcurrentHashMap.newKeySet();
        DeferredTimers timers = new DeferredTimers(() -> 0, (nanos, task) -> {
            if (nanos < far) {
                task.run();
            } else {
                set.add(nanos);
            }
            return () -> {};
        });

        LongStream.range(0, 200_000).parallel().forEach(number -> timers.at(far + number, () -> {}));

        assertThat(set.size()).isEqualTo(200_000);
    }

    private static List<Run> runs(int seed, ManualScheduler time, DeferredTimers.Setter setter) {
        Random random = new Random(seed);
        List<Run> runs = new ArrayList<>();
        List<Scheduler.Timer> timers = new ArrayList<>();
        for (int step = 0; step < 200; step++) {
            int number = step;
            long due = time.now() + MILLISECONDS.toNanos(random.nextInt(-10, 400));
            timers.add(setter.at(due, () -> runs.add(new Run(number, time.now()))));
            if (random.nextBoolean()) {
                timers.get(Math.max(0, step - random.nextInt(10))).cancel();
            }
            time.advance(random.nextInt(40), () -> {});
        }
        time.advance(1000, () -> {});
        return runs;
    }
}

package io.github.redislock.contract;

import static io.github.redislock.testkit.Threads.inParallel;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.redislock.Job;
import io.github.redislock.JobRun;
import io.github.redislock.JobRun.Outcome;
import io.github.redislock.LockUnavailableException;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

interface JobContract extends Fleet {

    Instant TICK = Instant.parse("2030-01-01T00:00:00Z");

    @Test
    default void eachTickRunsOnceHoweverManyComeForIt() {
        String name = key();
        List<Integer> runs = new CopyOnWriteArrayList<>();

        for (int round = 0; round < 10; round++) {
            int number = round;
            AtomicInteger toldYes = new AtomicInteger();
            inParallel(6, thread -> {
                if (any(thread).job(name).runOnce(TICK.plusNanos(number), lease -> runs.add(number))) {
                    toldYes.incrementAndGet();
                }
            });
            assertThat(toldYes).hasValue(1);
        }

        assertThat(runs).containsExactly(0, 1, 2, 3, 4, 5, 6, 7, 8, 9);
        assertThat(a().job(name).runOnce(TICK.minusSeconds(1), lease -> {})).isFalse();
        assertThat(a().job(key()).runOnce(TICK, lease -> {})).isTrue();
    }

    @Test
    default void everyProcessSeesWhoRanAJobLastAndHowThatEnded() {
        String name = key();
        Job seen = c().job(name);
        assertThat(seen.lastRun()).isEmpty();
        Instant before = Instant.now();

        a().job(name).runOnce(TICK, lease -> {
            assertThat(lease.key()).isEqualTo(name);
            assertThat(seen.lastRun().orElseThrow())
                    .returns(Outcome.RUNNING, JobRun::outcome)
                    .returns(Optional.empty(), JobRun::ended);
        });

        JobRun first = seen.lastRun().orElseThrow();
        assertThat(first).returns(TICK, JobRun::tick).returns(Outcome.SUCCEEDED, JobRun::outcome);
        assertThat(first.ranBy().application()).isEqualTo("a");
        assertThat(first.began()).isBetween(before, first.ended().orElseThrow());

        IOException failure = new IOException();
        assertThatThrownBy(() -> b().job(name).runOnce(TICK.plusSeconds(1), lease -> {
                    throw failure;
                }))
                .isSameAs(failure);

        assertThat(seen.lastRun().orElseThrow())
                .returns(Outcome.FAILED, JobRun::outcome)
                .returns("b", run -> run.ranBy().application());
        assertThat(a().job(name).runOnce(TICK.plusSeconds(1), lease -> {})).isFalse();
        assertThat(a().admin().jobs()).containsEntry(name, seen.lastRun().orElseThrow());
    }

    @Test
    default void aTickThatComesDuringARunIsSkipped() {
        String name = key();
        Job job = a().job(name)
                .on(new Job.Terms(
                        a().mutex(name).renewing(ofMillis(1500)), Duration.ZERO, Job.PATIENCE, () -> true, busy -> {}));

        job.runOnce(
                TICK,
                lease -> assertThat(b().job(name).runOnce(TICK.plusSeconds(1), second -> {}))
                        .isFalse());

        assertThat(b().job(name).lastRun().orElseThrow().tick()).isEqualTo(TICK);
    }

    @Test
    default void aTickWaitsForTheLockOfAProcessThatHasDied() {
        String name = key();
        a().tryLock(name, "renewed by nobody", 1000);

        assertThat(b().job(name).runOnce(TICK, lease -> {})).isTrue();
    }

    @Test
    default void whatTheWorkThrowsIsNeverTakenForAnObstacle() {
        String name = key();
        AtomicInteger runs = new AtomicInteger();
        LockUnavailableException failure = new LockUnavailableException("some other lock");

        assertThatThrownBy(() -> a().job(name).runOnce(TICK, lease -> {
                    runs.incrementAndGet();
                    throw failure;
                }))
                .isSameAs(failure);

        assertThat(runs).hasValue(1);
    }

    @Test
    default void aBadNameOrTickIsRefusedAndChangesNothing() {
        String name = key();

        assertThatThrownBy(() -> a().job(" ")).hasMessageContaining("name");
        assertThatThrownBy(() -> a().job("n".repeat(4095)))
                .hasMessageContaining("name")
                .hasMessageContaining("4 KiB");
        assertThatThrownBy(() -> a().job(name).runOnce(null, lease -> {})).hasMessageContaining("tick");
        assertThatThrownBy(() -> a().job(name)
                        .on(new Job.Terms(a().mutex(key()), Duration.ZERO, Duration.ZERO, () -> true, busy -> {}))
                        .runOnce(TICK, lease -> {}))
                .hasMessageContaining("must include");

        assertThat(a().job(name).lastRun()).isEmpty();
    }
}

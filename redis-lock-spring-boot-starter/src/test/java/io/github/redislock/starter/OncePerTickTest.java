package io.github.redislock.starter;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Threads.inParallel;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.annotation.RedisLocked;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import lombok.RequiredArgsConstructor;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;

/** Real schedulers in several instances. */
class OncePerTickTest extends StarterTestBase {

    @EnableScheduling
    @RequiredArgsConstructor
    static class CronJob {
        private final Runnable body;

        @Scheduled(cron = "* * * * * *")
        @RedisLocked(value = "cron", oncePerTick = true)
        public void run() {
            body.run();
        }
    }

    @RequiredArgsConstructor
    static class RateJob {
        private final Runnable body;

        @Scheduled(fixedRateString = "600ms", initialDelayString = "${late}")
        @RedisLocked(value = "rate", oncePerTick = true)
        public void run() {
            body.run();
        }
    }

    @RequiredArgsConstructor
    static class DelayJob {
        private final Runnable body;

        @Scheduled(fixedDelay = 400, initialDelayString = "${late}")
        @RedisLocked(value = "delay", oncePerTick = true)
        public void run() {
            body.run();
        }
    }

    @Test
    void threeInstancesOutOfStepRunEachTickOnceAndSoDoesOneThatRestarts() {
        List<Long> seconds = new CopyOnWriteArrayList<>();
        List<Long> starts = new CopyOnWriteArrayList<>();
        List<Long> pauses = new CopyOnWriteArrayList<>();
        AtomicLong lastEnd = new AtomicLong();
        Runnable longRun = () -> {
            pauses.add(NANOSECONDS.toMillis(System.nanoTime() - lastEnd.get()));
            LockSupport.parkNanos(MILLISECONDS.toNanos(700));
            lastEnd.set(System.nanoTime());
        };
        ApplicationContextRunner jobs = app.withPropertyValues("spring.task.scheduling.pool.size=3")
                .withBean(CronJob.class, (Runnable) () -> seconds.add((System.currentTimeMillis() + 250) / 1000))
                .withBean(RateJob.class, (Runnable) () -> starts.add(System.nanoTime()))
                .withBean(DelayJob.class, longRun);

        inParallel(3, instance -> {
            ApplicationContextRunner one = jobs.withPropertyValues("late=" + instance * 170);
            one.run(context -> eventually(() -> seconds.size() >= (instance == 0 ? 2 : 5)));
            if (instance == 0) {
                one.run(context -> eventually(() -> seconds.size() >= 5));
            }
        });

        assertThat(seconds).doesNotHaveDuplicates();
        assertThat(starts).hasSizeGreaterThan(4);
        for (int i = 2; i < starts.size(); i++) {
            assertThat(NANOSECONDS.toMillis(starts.get(i) - starts.get(i - 2)))
                    .as("two periods, less jitter")
                    .isGreaterThan(800);
        }
        assertThat(pauses).hasSizeGreaterThan(2).allMatch(pause -> pause >= 320);
    }
}

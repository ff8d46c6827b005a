package io.github.redislock.starter;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Conditions.throughout;
import static io.github.redislock.testkit.Threads.inParallel;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.redislock.annotation.CurrentLease;
import io.github.redislock.annotation.RedisLocked;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import lombok.RequiredArgsConstructor;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

class JobsTest extends StarterTestBase {

    @EnableScheduling
    @RequiredArgsConstructor
    static class Job {
        private final Runnable body;

        @Scheduled(initialDelayString = "${late}", fixedDelay = 3_600_000)
        @RedisLocked(value = "job", skipIfBusy = true, minHold = "1m", lease = "900ms")
        public void tick() {
            body.run();
        }
    }

    @Test
    void threeInstancesThatFireLateRunOneTickOnceAndKeepTheirSchedulersFree() {
        AtomicInteger runs = new AtomicInteger();
        inParallel(
                3,
                instance -> job(instance * 200, runs::incrementAndGet).run(context -> {
                    var scheduler =
                            context.getBean(ThreadPoolTaskScheduler.class).getScheduledThreadPoolExecutor();
                    eventually(() -> scheduler.getCompletedTaskCount() == 1);
                }));
        assertThat(runs).hasValue(1);
        assertThat((Long) server.call("TTL", "lock:job")).isBetween(30L, 60L);
    }

    @Test
    void aLongJobStaysRenewed() {
        CompletableFuture<Throwable> failure = new CompletableFuture<>();
        job(0, () -> failure.complete(catchThrowable(() -> throughout(ofSeconds(2), CurrentLease.get()::isHeld))))
                .run(context -> assertThat(failure.join()).isNull());
    }

    private ApplicationContextRunner job(int lateMillis, Runnable body) {
        return app.withPropertyValues("late=" + lateMillis).withBean(Job.class, body);
    }
}

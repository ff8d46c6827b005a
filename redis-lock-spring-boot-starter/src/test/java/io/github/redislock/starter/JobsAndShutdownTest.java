package io.github.redislock.starter;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Conditions.throughout;
import static io.github.redislock.testkit.Threads.inParallel;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.redislock.LockHandle;
import io.github.redislock.LockLostException;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.Lockable;
import io.github.redislock.LockedFunction;
import io.github.redislock.RedisLock;
import io.github.redislock.annotation.CurrentLease;
import io.github.redislock.annotation.RedisLocked;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import lombok.RequiredArgsConstructor;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

class JobsAndShutdownTest extends StarterTestBase {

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

    @Test
    void closingFailsWaitersAtOnceAndKeepsAHolderUntilItFinishes() {
        app.withPropertyValues("lock.lease=900ms").run(context -> {
            RedisLock lock = context.getBean(RedisLock.class);
            StringRedisTemplate redis = context.getBean(StringRedisTemplate.class);
            LockHandle holder = lock.mutex("k").acquire(LONG);
            CompletableFuture<LockHandle> waiter = lock.mutex("k").acquireAsync(LONG);
            CompletableFuture<Void> closed = CompletableFuture.runAsync(context::close);
            assertThatThrownBy(waiter::join).hasCauseInstanceOf(LockUnavailableException.class);
            throughout(ofSeconds(2), () -> holder.isHeld() && redis.hasKey("lock:k") && !closed.isDone());
            holder.close();
            assertThat(closed).succeedsWithin(ofSeconds(10));
            assertThat(held("k")).isFalse();
        });
    }

    @Test
    void aHolderThatOutlastsTheShutdownTimeoutIsTold() {
        app.withPropertyValues("spring.lifecycle.timeout-per-shutdown-phase=200ms")
                .run(context -> {
                    LockHandle holder =
                            context.getBean(RedisLock.class).mutex("k").acquire(LONG);
                    context.close();
                    assertThatThrownBy(holder::close).isInstanceOf(LockLostException.class);
                });
    }

    /** That is how Spring takes a CRaC or SnapStart snapshot, and restores it. */
    @Test
    void stoppingClosesTheSocketsAndStartingAgainGivesNewOwnerIds() {
        app.run(context -> {
            Lockable lock = context.getBean(RedisLock.class).mutex("k");
            LockedFunction<String, RuntimeException> process =
                    lease -> server.call("GET", "lock:k").toString().replaceAll("\\|\\d+$", "");
            String before = lock.call(LONG, process);

            context.stop();
            eventually(() -> server.info("connected_clients").equals("1"));
            context.start();

            assertThat(lock.call(Duration.ZERO, process)).startsWith("rl1|").isNotEqualTo(before);
        });
    }

    private ApplicationContextRunner job(int lateMillis, Runnable body) {
        return app.withPropertyValues("late=" + lateMillis).withBean(Job.class, body);
    }
}

package io.github.redislock.starter;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Conditions.throughout;
import static java.time.Duration.ofSeconds;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.redislock.JobRun;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.RedisLock;
import io.github.redislock.actuate.RedisLocksEndpoint;
import io.github.redislock.annotation.RedisLocked;
import io.github.redislock.strategy.InMemoryRedisLock;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Year;
import java.time.ZoneId;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;

/** Ticks through outages, deploys and restarts. Scheduling is off where a test calls the method itself. */
class TickFaultsTest extends StarterTestBase {

    @EnableScheduling
    static class Scheduling {}

    @RequiredArgsConstructor
    static class Daily implements Runnable {
        private final Runnable body;

        @Override
        @Scheduled(cron = "${cron:0 0 3 * * *}")
        @RedisLocked(value = "job", oncePerTick = true)
        public void run() {
            body.run();
        }
    }

    @RequiredArgsConstructor
    static class Periodic implements Runnable {
        private final Runnable body;

        @Override
        @Scheduled(fixedRateString = "${rate:}", fixedDelayString = "${delay:}", initialDelayString = "${late:0}")
        @RedisLocked(value = "job", oncePerTick = true)
        public void run() {
            body.run();
        }
    }

    @RequiredArgsConstructor
    static class AtStartAndDaily implements Runnable {
        private final Runnable body;

        @Override
        @Scheduled(cron = "0 0 3 * * *")
        @Scheduled(initialDelay = 0)
        @RedisLocked(value = "job", oncePerTick = true)
        public void run() {
            body.run();
        }
    }

    final List<Long> runs = new CopyOnWriteArrayList<>();
    final Runnable body = () -> runs.add(System.nanoTime());
    final ApplicationContextRunner daily = app.withBean("job", Daily.class, body);
    final ApplicationContextRunner periodic = app.withBean(Scheduling.class).withBean(Periodic.class, body);

    @Test
    void aDailyTickThatMeetsAStallRunsLateAndOnce() {
        daily.run(one -> daily.run(other -> {
            server.pause();
            List<CompletableFuture<Void>> calls = Stream.of(one, other)
                    .map(instance -> CompletableFuture.runAsync(
                            instance.getBean("job", Runnable.class), task -> new Thread(task).start()))
                    .toList();
            try {
                throughout(ofSeconds(3), runs::isEmpty);
            } finally {
                server.resume();
            }

            calls.forEach(CompletableFuture::join);
            assertThat(runs).hasSize(1);
        }));
    }

    @Test
    void aTickIsGivenUpWhenTheNextIsDue() {
        daily.withPropertyValues("cron=* * * * * *", "lock.strategy=in-memory").run(context -> {
            context.getBean(InMemoryRedisLock.class).setReachable(false);

            assertThatThrownBy(context.getBean("job", Runnable.class)::run)
                    .isInstanceOf(LockUnavailableException.class);
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"rate", "delay"})
    void aDeployThatShortensThePeriodHasTheNewOneApply(String kind) {
        periodic.withPropertyValues(kind + "=1d").run(context -> eventually(() -> runs.size() == 1));

        periodic.withPropertyValues(kind + "=300ms").run(context -> eventually(() -> runs.size() >= 3));
    }

    /** The period ends in four seconds. The instance's own second call would come in an hour and a half. */
    @ParameterizedTest
    @ValueSource(strings = {"rate", "delay"})
    @Tag("thorough")
    void anInstanceThatStartsLateInAPeriodRunsAtItsEnd(String kind) {
        long markEndsAt = System.nanoTime() + SECONDS.toNanos(4);
        app.run(before -> before.getBean(RedisLock.class).tryLock("job:tick", "5400000 ms before", 4000));

        periodic.withPropertyValues(kind + "=1h30m").run(context -> {
            eventually(() -> runs.size() == 1);
            assertThat(runs.get(0)).isGreaterThanOrEqualTo(markEndsAt);
        });
    }

    @Test
    void aPeriodMayBeAsShortAsSpringAllows() {
        periodic.withPropertyValues("delay=5").run(context -> eventually(() -> runs.size() >= 20));
    }

    @Test
    void aCallAfterTheStartCountsOnceForAWholeDeploy() {
        ApplicationContextRunner instance = app.withBean("job", AtStartAndDaily.class, body);

        for (int number = 0; number < 3; number++) {
            instance.run(context -> context.getBean("job", Runnable.class).run());
        }

        assertThat(runs).hasSize(1);
    }

    @Test
    void twoJobsThatWouldTakeEachOthersTicksStopStartUp() {
        assertStartFails(daily.withBean("twin", Daily.class, body), "the same job", "'twin'");
        assertStartFails(daily.withBean("other", Periodic.class, body), "the same job", "a name of its own");
    }

    /** 0.2.0 reads and writes only the marks. */
    @Test
    void theMarksOfTheLastReleaseCountAndItSeesOurs() {
        long newYear = Year.now(ZoneId.systemDefault())
                .atDay(1)
                .atStartOfDay(ZoneId.systemDefault())
                .toEpochSecond();
        String mark = "job:tick:" + newYear;
        daily.withPropertyValues("cron=0 0 0 1 1 *").run(context -> {
            RedisLock lock = context.getBean(RedisLock.class);
            lock.tryLock(mark, "done", 60_000);
            context.getBean("job", Runnable.class).run();
            assertThat(runs).isEmpty();

            lock.releaseLock(mark, "done");
            context.getBean("job", Runnable.class).run();
            assertThat(runs).hasSize(1);
            assertThat(lock.tryLock(mark, "done", 60_000)).isFalse();
        });
    }

    @Test
    void theEndpointAndTheMetersShowTheLastRun() {
        daily.withBean(SimpleMeterRegistry.class)
                .withPropertyValues(
                        "management.endpoints.web.exposure.include=redislocks", "spring.application.name=shop")
                .run(context -> {
                    context.getBean("job", Runnable.class).run();

                    RedisLocksEndpoint endpoint = context.getBean(RedisLocksEndpoint.class);
                    JobRun run =
                            requireNonNull(endpoint.locks(null, null).jobs().get("job"));
                    assertThat(run.outcome()).isEqualTo(JobRun.Outcome.SUCCEEDED);
                    assertThat(run.ranBy().application()).isEqualTo("shop");
                    assertThat(endpoint.locks("job", null).jobs()).containsValue(run);
                    MeterRegistry meters = context.getBean(MeterRegistry.class);
                    assertThat(meters.get("redis.lock.job")
                                    .tags("name", "job", "outcome", "succeeded")
                                    .timer()
                                    .count())
                            .isOne();
                    assertThat(meters.get("redis.lock.job.last")
                                    .tags("name", "job")
                                    .gauge()
                                    .value())
                            .isEqualTo((double) run.ended().orElseThrow().getEpochSecond());
                });
    }
}

package io.github.redislock.starter;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Conditions.throughout;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.redislock.JobRun;
import io.github.redislock.RedisLock;
import io.github.redislock.annotation.RedisLocked;
import io.github.redislock.starter.TickFaultsTest.AtStartAndDaily;
import io.github.redislock.starter.TickFaultsTest.Daily;
import io.github.redislock.starter.TickFaultsTest.Periodic;
import io.github.redislock.starter.TickFaultsTest.Scheduling;
import io.github.redislock.strategy.InMemoryRedisLock;
import io.github.redislock.testkit.RedisServer;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.mockito.Mockito;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.SchedulingConfigurer;

/** Ticks beside the other things that an application has. Scheduling is off where a test calls the method itself. */
@Tag("thorough")
class TickEdgesTest extends StarterTestBase {

    @RequiredArgsConstructor
    static class AfterStartAndOften {
        private final Runnable body;

        @Scheduled(cron = "*/2 * * * * *")
        @Scheduled(initialDelay = 3_600_000)
        @RedisLocked(value = "job", oncePerTick = true)
        public void run() {
            body.run();
        }
    }

    @RequiredArgsConstructor
    static class WithFallback implements Runnable {
        private final Runnable skipped;

        @Override
        @Scheduled(cron = "0 0 3 * * *")
        @RedisLocked(value = "job", oncePerTick = true, fallback = "busy")
        public void run() {}

        public void busy() {
            skipped.run();
        }
    }

    @EnableAsync(proxyTargetClass = true)
    @RequiredArgsConstructor
    static class Asynchronous {
        private final Runnable body;

        @Async
        @Scheduled(cron = "* * * * * *")
        @RedisLocked(
                value = {"job", "also"},
                oncePerTick = true)
        public void run() {
            body.run();
        }
    }

    final List<Long> runs = new CopyOnWriteArrayList<>();
    final Runnable body = () -> runs.add(System.nanoTime());

    /** The call after the start is an hour away, so only the cron fires. */
    @Test
    void aCronTickRunsOnceThoughTheMethodHasASecondSchedule() {
        List<Long> ticks = new CopyOnWriteArrayList<>();
        ApplicationContextRunner instance = app.withBean(Scheduling.class).withBean(AfterStartAndOften.class, (Runnable)
                () -> ticks.add((System.currentTimeMillis() + 250) / 2000));

        instance.run(one -> instance.run(other -> {
            int before = ticks.size();
            eventually(() -> ticks.size() >= before + 5);
        }));

        assertThat(ticks).doesNotHaveDuplicates();
    }

    @Test
    void aDailyTickRunsOnceThoughTheMethodAlsoRanAtTheStart() {
        ApplicationContextRunner instance = app.withBean("job", AtStartAndDaily.class, body);

        instance.run(one -> instance.run(other -> {
            Stream.of(one, other)
                    .forEach(starting -> starting.getBean("job", Runnable.class).run());
            // Hours later, the marks and the record are as good as gone, and it is three o'clock.
            server.call("DEL", "lock:job:tick", "lock:job:job:began", "lock:job:job:ended");
            runs.clear();
            one.getBean("job", Runnable.class).run();
            other.getBean("job", Runnable.class).run();
        }));

        assertThat(runs).hasSize(1);
    }

    @Test
    void aShorterPeriodCountsFromTheLastRun() {
        ApplicationContextRunner instance = app.withBean("job", Periodic.class, body);

        instance.withPropertyValues("delay=8s")
                .run(before -> instance.withPropertyValues("delay=4s").run(after -> {
                    before.getBean("job", Runnable.class).run();
                    throughout(ofMillis(4500), () -> runs.size() == 1);

                    after.getBean("job", Runnable.class).run();
                }));

        assertThat(runs).hasSize(2);
    }

    /** A repeated call runs at the mark's end. The instance's own next call then comes before a whole delay has passed. */
    @Test
    void theRunAfterARepeatedCallKeepsItsDelay() {
        app.withBean(Scheduling.class)
                .withBean("job", Periodic.class, body)
                .withPropertyValues("delay=10s", "late=1h")
                .run(context -> {
                    Runnable scheduler = context.getBean("job", Runnable.class);
                    context.getBean(RedisLock.class).tryLock("job:tick", "before the restart", 1500);
                    scheduler.run();
                    throughout(ofSeconds(10), () -> runs.size() <= 1);
                    scheduler.run();
                    eventually(() -> runs.size() == 2);

                    assertThat(NANOSECONDS.toMillis(runs.get(1) - runs.get(0))).isGreaterThan(9500);
                });
    }

    @Test
    void aRepeatedCallRunsOnTheSchedulerThatAConfigurerChose() {
        List<String> threads = new CopyOnWriteArrayList<>();
        ScheduledExecutorService own = Executors.newScheduledThreadPool(1, task -> new Thread(task, "own"));
        try {
            app.withBean(Scheduling.class)
                    .withBean(SchedulingConfigurer.class, () -> tasks -> tasks.setScheduler(own))
                    .withBean("job", Periodic.class, (Runnable)
                            () -> threads.add(Thread.currentThread().getName()))
                    .withPropertyValues("rate=1h", "late=2s")
                    .run(context -> {
                        context.getBean(RedisLock.class).tryLock("job:tick", "before the restart", 4000);
                        eventually(() -> !threads.isEmpty());
                    });
        } finally {
            own.shutdownNow();
        }

        assertThat(threads).containsExactly("own");
    }

    /** It has only the methods of 0.2.0, and returns its delegate's {@code admin()}, as that manual says. */
    @Test
    void aDecoratorThatPrefixesKeysStillRunsJobs() {
        Set<String> keyed = Set.of("tryLock", "releaseLock", "lock", "unlock", "mutex", "shared", "lead");
        RedisLock delegate = new InMemoryRedisLock();
        RedisLock decorator = (RedisLock) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {RedisLock.class}, (proxy, method, arguments) -> {
                    if (method.isDefault() && !method.getName().equals("admin")) {
                        return InvocationHandler.invokeDefault(proxy, method, arguments);
                    } else if (keyed.contains(method.getName())) {
                        arguments[0] = "staging:" + arguments[0];
                    }
                    return method.invoke(delegate, arguments);
                });

        app.withBean(RedisLock.class, () -> decorator)
                .withBean("job", Daily.class, body)
                .run(context -> context.getBean("job", Runnable.class).run());

        assertThat(runs).hasSize(1);
    }

    @Test
    void aMockWithDeepStubsIsNamedAsTheCause() {
        app.withBean(RedisLock.class, () -> Mockito.mock(RedisLock.class, Mockito.RETURNS_DEEP_STUBS))
                .withBean("job", Daily.class, body)
                .run(context -> assertThatThrownBy(context.getBean("job", Runnable.class)::run)
                        .hasMessageContaining("mock"));
    }

    @Test
    void theFallbackIsCalledForATickThatFindsTheLockBusy() {
        app.withBean("job", WithFallback.class, body)
                .run(context -> context.getBean(RedisLock.class)
                        .mutex("job")
                        .run(
                                LONG,
                                lease -> CompletableFuture.runAsync(
                                                context.getBean("job", Runnable.class),
                                                task -> new Thread(task).start())
                                        .join()));

        assertThat(runs).as("calls of the fallback").hasSize(1);
    }

    @Test
    void anAsynchronousJobWithTwoKeysRunsEachTickOnce() {
        List<Long> seconds = new CopyOnWriteArrayList<>();
        ApplicationContextRunner instance = app.withBean(Scheduling.class).withBean(Asynchronous.class, (Runnable)
                () -> seconds.add((System.currentTimeMillis() + 250) / 1000));

        instance.run(one -> instance.run(other -> {
            int before = seconds.size();
            eventually(() -> seconds.size() >= before + 3);
        }));

        assertThat(seconds).doesNotHaveDuplicates();
    }

    /** The lease runs out during the work, which then returns.  */
    @Test
    void aRunThatLostItsLockHasFailed() {
        CompletableFuture<InMemoryRedisLock> lock = new CompletableFuture<>();
        app.withPropertyValues("lock.strategy=in-memory")
                .withBean("job", Daily.class, (Runnable) () -> lock.join().revoke("job"))
                .run(context -> {
                    lock.complete(context.getBean(InMemoryRedisLock.class));
                    assertThatThrownBy(context.getBean("job", Runnable.class)::run);

                    assertThat(lock.join().job("job").lastRun().orElseThrow().outcome())
                            .isEqualTo(JobRun.Outcome.FAILED);
                });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void shutdownWaitsForNeitherARetryNorARepeatedCall(boolean outage) {
        app.withBean(Scheduling.class)
                .withBean("job", Periodic.class, body)
                .withPropertyValues(
                        "rate=1h",
                        "late=1s",
                        "lock.strategy=in-memory",
                        "spring.task.scheduling.shutdown.await-termination=true",
                        "spring.task.scheduling.shutdown.await-termination-period=20s")
                .run(context -> {
                    InMemoryRedisLock lock = context.getBean(InMemoryRedisLock.class);
                    lock.tryLock("job:tick", "before the restart", 600_000);
                    lock.setReachable(!outage);
                    throughout(ofSeconds(2), runs::isEmpty);

                    long start = System.nanoTime();
                    context.close();
                    assertThat(NANOSECONDS.toSeconds(System.nanoTime() - start)).isLessThan(5);
                });
    }

    @Test
    void theEndpointShowsRunsOverHttp() throws Exception {
        try (ConfigurableApplicationContext context = SpringApplication.run(
                Application.class,
                Stream.of(
                                "spring.main.web-application-type=servlet",
                                "server.port=0",
                                "server.address=127.0.0.1",
                                "server.shutdown=immediate",
                                "spring.data.redis.host=" + RedisServer.HOST,
                                "spring.data.redis.port=" + server.port(),
                                NEW_REDIS,
                                "spring.autoconfigure.exclude=" + DATABASES,
                                "spring.data.redis.repositories.enabled=false",
                                "management.endpoints.web.exposure.include=redislocks")
                        .map("--"::concat)
                        .toArray(String[]::new))) {
            HttpRequest request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:"
                            + context.getEnvironment().getProperty("local.server.port") + "/actuator/redislocks"))
                    .build();
            RedisLock lock = context.getBean(RedisLock.class);
            Instant tick = Instant.parse("2026-01-01T00:00:00Z");
            lock.job("done").runOnce(tick, lease -> {});

            lock.job("running")
                    .runOnce(
                            tick,
                            lease -> assertThat(HttpClient.newHttpClient()
                                            .send(request, HttpResponse.BodyHandlers.ofString())
                                            .body())
                                    .contains(
                                            "\"tick\":\"2026-01-01T00:00:00Z\"",
                                            "\"ended\":\"2",
                                            "RUNNING",
                                            "SUCCEEDED"));
        }
    }
}

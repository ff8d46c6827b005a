package io.github.redislock.starter;

import static io.github.redislock.testkit.Conditions.throughout;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.RedisLock;
import io.github.redislock.annotation.RedisLocked;
import io.github.redislock.strategy.InMemoryRedisLock;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.concurrent.CompletableFuture;
import lombok.RequiredArgsConstructor;
import lombok.experimental.Delegate;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

/** An application with two locks, or one behind a decorator. */
class SeveralLocksTest extends StarterTestBase {

    static class Chooses {
        @RedisLocked(value = "k", lock = "second")
        public void m(Runnable body) {
            body.run();
        }
    }

    static class DoesNotChoose {
        @RedisLocked("k")
        public void m(Runnable body) {
            body.run();
        }
    }

    @RequiredArgsConstructor
    static class Decorator implements RedisLock {
        @Delegate
        private final RedisLock delegate;
    }

    final ApplicationContextRunner two = app.withBean("first", RedisLock.class, InMemoryRedisLock::new)
            .withBean("second", RedisLock.class, InMemoryRedisLock::new);

    @Test
    void theAnnotationPicksABean() {
        two.withBean(Chooses.class)
                .run(context -> context.getBean(Chooses.class).m(() -> {
                    assertThat(context.getBean("first", RedisLock.class).admin().holders())
                            .isZero();
                    assertThat(context.getBean("second", RedisLock.class)
                                    .admin()
                                    .holders())
                            .isOne();
                }));
    }

    @Test
    void anAmbiguousOrUnknownChoiceStopsStartUp() {
        assertStartFails(two.withBean(DoesNotChoose.class), "DoesNotChoose.m", "[first, second]", "@Primary");
        assertStartFails(app.withBean(Chooses.class), "Chooses.m", "'second'");
    }

    @Test
    void aDecoratedLockKeepsItsMetricsAndItsShutdown() {
        InMemoryRedisLock delegate = new InMemoryRedisLock();
        app.withBean("delegate", RedisLock.class, () -> delegate)
                .withBean("decorator", RedisLock.class, () -> new Decorator(delegate), bean -> bean.setPrimary(true))
                .withBean(SimpleMeterRegistry.class)
                .withBean(DoesNotChoose.class)
                .run(context -> {
                    MeterRegistry meters = context.getBean(MeterRegistry.class);
                    CompletableFuture<Void> closed = new CompletableFuture<>();
                    context.getBean(DoesNotChoose.class).m(() -> {
                        assertThat(meters.get("redis.lock.wait").timer().count())
                                .isOne();
                        CompletableFuture.runAsync(context::close).thenRun(() -> closed.complete(null));
                        throughout(ofMillis(300), () -> !closed.isDone());
                    });
                    assertThat(closed).succeedsWithin(LONG);
                });
    }
}

package io.github.redislock.starter;

import static io.github.redislock.testkit.Conditions.eventually;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.AdditionalAnswers.delegatesTo;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.Mockito.doAnswer;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import io.github.redislock.Lease;
import io.github.redislock.LockAdmin;
import io.github.redislock.LockListener;
import io.github.redislock.RedisLock;
import io.github.redislock.strategy.InMemoryRedisLock;
import io.github.redislock.testkit.RedisServer;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.test.util.ReflectionTestUtils;

class RecoveryMetricsTest extends StarterTestBase {

    private static final List<LockAdmin.Party> NOBODY = List.of();

    @AutoClose
    final InMemoryRedisLock memory = new InMemoryRedisLock();

    final MeterRegistry meters = new SimpleMeterRegistry();
    final ApplicationContextRunner metered = app.withBean(MeterRegistry.class, () -> meters);

    /** A lock whose recoveries the test announces. */
    final class Announcer {

        final RedisLock lock = mock(RedisLock.class);
        private final List<LockListener> listeners = new ArrayList<>();

        Announcer() {
            LockAdmin admin = mock(LockAdmin.class, delegatesTo(memory.admin()));
            doAnswer(call -> listeners.add(call.getArgument(0))).when(admin).addListener(any());
            when(lock.admin()).thenReturn(admin);
        }

        void began() {
            listeners.forEach(listener -> listener.recoveryBegan("a restart"));
        }

        void ended(Duration length, List<LockAdmin.Party> absent) {
            listeners.forEach(listener -> listener.recoveryEnded(length, absent));
        }
    }

    @Test
    void recoveriesAreCountedWhileTheyLastAndTimedByWhetherAllAnswered() {
        Announcer cluster = new Announcer();
        metered.withBean(RedisLock.class, () -> cluster.lock).run(context -> {
            assertThat(recovering()).isZero();
            assertThat(List.of(recoveries(true), recoveries(false))).allMatch(timer -> timer.count() == 0);

            cluster.began();
            cluster.began();
            assertThat(recovering()).isEqualTo(2);
            cluster.ended(ofMillis(300), NOBODY);
            assertThat(recovering()).isOne();
            cluster.ended(ofSeconds(10), List.of(new LockAdmin.Party("shop", "host", 7)));

            assertThat(recovering()).isZero();
            assertThat(List.of(recoveries(true), recoveries(false))).allMatch(timer -> timer.count() == 1);
            assertThat(recoveries(true).totalTime(MILLISECONDS)).isEqualTo(300);
            assertThat(recoveries(false).totalTime(SECONDS)).isEqualTo(10);
        });
    }

    @Test
    void anEndThatOvertakesItsBeginningNeitherShowsNorHidesARecovery() {
        Announcer main = new Announcer();
        Announcer billing = new Announcer();
        metered.withBean("main", RedisLock.class, () -> main.lock)
                .withBean("billing", RedisLock.class, () -> billing.lock)
                .run(context -> {
                    main.ended(ofMillis(1), NOBODY);
                    assertThat(recovering()).isZero();
                    billing.began();
                    assertThat(recovering()).isOne();
                    main.began();
                    assertThat(recovering()).isOne();
                    billing.ended(ofMillis(1), NOBODY);
                    assertThat(recovering()).isZero();
                });
    }

    /** With a full grace, since a lone process otherwise recovers faster than a test can look. */
    @Test
    @Tag("thorough")
    void aRestartOfRedisShowsInHealthAndMetrics() {
        try (RedisServer own = RedisServer.start()) {
            metered.withPropertyValues("spring.data.redis.port=" + own.port(), "lock.full-grace=true")
                    .run(context -> {
                        RedisLock lock = context.getBean(RedisLock.class);
                        assertThat(lock.mutex("k").call(LONG, Lease::isHeld)).isTrue();
                        assertThat(health(context)).startsWith("UP");
                        assertThat(recoveries(true).count()).isZero();

                        own.restart();
                        eventually(() -> health(context).startsWith("DOWN") && recovering() == 1);
                        eventually(() -> health(context).startsWith("UP"));
                        eventually(() -> recovering() == 0 && recoveries(true).count() > 0);

                        assertThat(recoveries(true).count()).isOne();
                        assertThat(recoveries(false).count()).isZero();
                        assertThat(recoveries(true).totalTime(SECONDS)).isGreaterThan(5);
                        assertThat(health(context)).contains("lastRecovery=", "restartGrace=10000 ms", "replicaAcks=0");
                        assertThat(lock.mutex("k").call(LONG, Lease::isHeld)).isTrue();
                    });
        }
    }

    private double recovering() {
        return meters.get("redis.lock.recovering").gauge().value();
    }

    private Timer recoveries(boolean allAnswered) {
        return meters.get("redis.lock.recovery")
                .tag("all.answered", String.valueOf(allAnswered))
                .timer();
    }

    /** Returns the status and then the details. The indicator's type differs between Boot 3 and 4. */
    private static String health(ApplicationContext context) {
        Object health = ReflectionTestUtils.invokeMethod(context.getBean("redisLockHealthIndicator"), "health");
        return String.valueOf(health);
    }
}

package io.github.redislock.starter;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.annotation.RedisLocked;
import io.github.redislock.autoconfigure.AutoConfigureRedisLock;
import io.github.redislock.strategy.InMemoryRedisLock;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.test.context.junit.jupiter.SpringJUnitConfig;

/** A user's tests, which share one context. */
@SpringJUnitConfig(ResetBetweenTestsTest.Nightly.class)
@AutoConfigureRedisLock
@Execution(ExecutionMode.SAME_THREAD)
class ResetBetweenTestsTest {

    static class Nightly {
        private final AtomicInteger runs = new AtomicInteger();

        @Scheduled(cron = "0 0 3 * * *")
        @RedisLocked(value = "nightly", oncePerTick = true)
        public void run() {
            runs.incrementAndGet();
        }

        public int takeCount() {
            return runs.getAndSet(0);
        }
    }

    @RepeatedTest(3)
    void eachFindsNoLockAndNoTickFromTheLast(@Autowired Nightly nightly, @Autowired InMemoryRedisLock lock) {
        nightly.run();
        nightly.run();

        assertThat(nightly.takeCount()).isOne();
        assertThat(lock.tryLock("k", "id", 60_000)).isTrue();
        lock.setReachable(false);
    }
}

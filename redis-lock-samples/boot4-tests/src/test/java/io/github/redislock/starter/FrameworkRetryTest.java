package io.github.redislock.starter;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.LockBusyException;
import io.github.redislock.annotation.CurrentLease;
import io.github.redislock.annotation.RedisLocked;
import org.junit.jupiter.api.Test;
import org.springframework.resilience.annotation.EnableResilientMethods;
import org.springframework.resilience.annotation.Retryable;

/** Spring 7's own {@code @Retryable} goes outside all other advice, so each attempt takes the lock afresh. */
class FrameworkRetryTest extends StarterTestBase {

    @EnableResilientMethods
    static class Service {
        @Retryable(includes = LockBusyException.class, delay = 100, maxRetries = 100)
        @RedisLocked(value = "k", maxWait = "0")
        public boolean onceFree() {
            return CurrentLease.get().isHeld();
        }
    }

    @Test
    void aBusyLockIsRetried() {
        app.withBean(Service.class).run(context -> {
            server.call("SET", "lock:k", "another process", "PX", 500);
            assertThat(context.getBean(Service.class).onceFree()).isTrue();
        });
    }
}

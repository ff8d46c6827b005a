package io.github.redislock.starter;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.Lease;
import io.github.redislock.LockSettings;
import io.github.redislock.RedisLock;
import io.github.redislock.testkit.RedisServer;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.context.SpringBootTest.WebEnvironment;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;

/** A user's test that starts its own Redis. It has no inline properties, since those alone would mark it as a test. */
@SpringBootTest(classes = StarterTestBase.Application.class, webEnvironment = WebEnvironment.NONE)
@DirtiesContext
class BootTestContextTest extends StarterTestBase {

    @DynamicPropertySource
    static void redis(DynamicPropertyRegistry properties) {
        properties.add("spring.data.redis.host", () -> RedisServer.HOST);
        properties.add("spring.data.redis.port", server::port);
        properties.add("spring.data.redis.repositories.enabled", () -> false);
        properties.add("spring.autoconfigure.exclude", () -> DATABASES);
    }

    @Test
    void aSpringBootTestAssumesANewRedis(@Autowired LockSettings settings, @Autowired RedisLock lock) {
        assertThat(settings.assumeNewRedis()).isTrue();
        assertThat(lock.mutex("own").call(LONG, Lease::isHeld)).isTrue();
    }
}

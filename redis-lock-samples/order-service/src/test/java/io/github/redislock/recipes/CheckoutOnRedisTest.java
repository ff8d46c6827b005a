package io.github.redislock.recipes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.mockito.Mockito.verify;

import io.github.redislock.LockBusyException;
import io.github.redislock.LockSettings;
import io.github.redislock.autoconfigure.RedisLockAutoConfiguration;
import io.github.redislock.testkit.RedisServer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;
import org.springframework.test.context.bean.override.mockito.MockitoBean;

/** What the recipe's {@link CheckoutTest} shows in memory holds on a real Redis too. */
@SpringBootTest(classes = Checkout.class)
@ImportAutoConfiguration({DataRedisAutoConfiguration.class, RedisLockAutoConfiguration.class})
@DirtiesContext
class CheckoutOnRedisTest {

    @AutoClose
    static final RedisServer redis = RedisServer.start();

    @MockitoBean
    Payments payments;

    @Autowired
    Checkout checkout;

    @DynamicPropertySource
    static void useThatRedis(DynamicPropertyRegistry properties) {
        properties.add("spring.data.redis.host", () -> RedisServer.HOST);
        properties.add("spring.data.redis.port", redis::port);
    }

    @Test
    void aSecondSubmitIsRefused(@Autowired LockSettings settings) {
        checkout.submit(7);

        assertThrows(LockBusyException.class, () -> checkout.submit(7));
        verify(payments).charge(7);
        assertThat(redis.call("EXISTS", settings.keyPrefix() + "checkout:7")).isEqualTo(1L);
    }
}

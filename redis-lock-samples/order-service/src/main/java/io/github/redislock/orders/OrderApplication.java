package io.github.redislock.orders;

import io.github.redislock.testkit.RedisServer;
import java.util.Map;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ConfigurableApplicationContext;

/** Runs the service on an embedded database, and on a Redis of its own. */
@SpringBootApplication(proxyBeanMethods = false)
public final class OrderApplication {

    private OrderApplication() {}

    public static void main(String[] args) throws InterruptedException {
        start(RedisServer.start(), args);
        Thread.currentThread().join();
    }

    static ConfigurableApplicationContext start(RedisServer redis, String... args) {
        SpringApplication application = new SpringApplication(OrderApplication.class);
        application.setDefaultProperties(Map.of(
                "spring.data.redis.host",
                RedisServer.HOST,
                "spring.data.redis.port",
                redis.port(),
                "lock.assume-new-redis",
                true));
        return application.run(args);
    }
}

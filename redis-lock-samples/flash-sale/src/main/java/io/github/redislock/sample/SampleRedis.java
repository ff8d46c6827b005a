package io.github.redislock.sample;

import io.github.redislock.testkit.RedisServer;
import java.util.List;

/** The Redis that {@code spring.data.redis.*} names, or else a new one that lasts as long as this JVM. */
final class SampleRedis {

    private SampleRedis() {}

    /** Returns the arguments that point a shop at it. Environment variables reach the shop by themselves. */
    static List<String> arguments() {
        List<String> given = System.getProperties().stringPropertyNames().stream()
                .filter(name -> name.startsWith("spring.data.redis.") || name.startsWith("spring.ssl."))
                .map(name -> "--" + name + "=" + System.getProperty(name))
                .toList();
        if (!given.isEmpty()
                || System.getenv().keySet().stream().anyMatch(name -> name.startsWith("SPRING_DATA_REDIS_"))) {
            return given;
        }
        return List.of(
                "--lock.assume-new-redis=true",
                "--spring.data.redis.host=" + RedisServer.HOST,
                "--spring.data.redis.port=" + RedisServer.start().port());
    }
}

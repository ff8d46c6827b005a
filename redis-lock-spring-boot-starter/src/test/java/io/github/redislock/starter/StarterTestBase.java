package io.github.redislock.starter;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.testkit.RedisServer;
import java.io.UncheckedIOException;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Configuration;

/** A Redis, and an application that finds the starter as a user's would. */
@Execution(ExecutionMode.SAME_THREAD)
abstract class StarterTestBase {

    static final Duration LONG = ofSeconds(30);

    @Configuration(proxyBeanMethods = false)
    @EnableAutoConfiguration
    static class Application {}

    /** Boot 3 would set these up for every test, because their libraries are on the class path. */
    static final String DATABASES = "org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration,"
            + "org.springframework.boot.autoconfigure.r2dbc.R2dbcAutoConfiguration";

    /** Shared by the tests, and closed when the JVM exits. */
    static final RedisServer server = RedisServer.start();

    static final String NEW_REDIS = "lock.assume-new-redis=true";

    /** Has no {@code lock.*} setting, so a lock in it would wait for a server that a test has just started. */
    final ApplicationContextRunner plain = new ApplicationContextRunner()
            .withUserConfiguration(Application.class)
            .withPropertyValues(
                    "spring.data.redis.repositories.enabled=false", "spring.autoconfigure.exclude=" + DATABASES);

    final ApplicationContextRunner unconfigured = plain.withPropertyValues(NEW_REDIS);

    final ApplicationContextRunner app = unconfigured.withPropertyValues(
            "spring.data.redis.host=" + RedisServer.HOST, "spring.data.redis.port=" + server.port());

    @AfterEach
    void leaveTheServerEmpty() {
        try {
            server.call("FLUSHALL");
        } catch (UncheckedIOException killedByTheTest) {
            server.restart();
        }
    }

    boolean held(String key) {
        return server.call("EXISTS", "lock:" + key).equals(1L);
    }

    void takeElsewhere(String key) {
        server.call("SET", "lock:" + key, "another process", "PX", 60_000);
    }

    static void assertStartFails(ApplicationContextRunner runner, String... words) {
        runner.run(context -> {
            assertThat(context).hasFailed();
            StringBuilder messages = new StringBuilder();
            for (Throwable cause = context.getStartupFailure(); cause != null; cause = cause.getCause()) {
                messages.append(cause.getMessage()).append('\n');
            }
            assertThat(messages).contains(words);
        });
    }
}

package io.github.redislock.starter;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.LockSettings;
import io.github.redislock.autoconfigure.RedisLockAutoConfiguration;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.env.PropertiesPropertySourceLoader;
import org.springframework.boot.env.PropertySourceLoader;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.core.env.PropertySource;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.core.io.ByteArrayResource;

/** {@code lock.assume-new-redis} and {@code lock.full-grace}, as people type them. */
class RecoverySettingsTest {

    @Test
    void bothAreOffThoughTheDevelopmentToolsAreOnTheClassPath() throws IOException {
        assertSettings(properties(""), false, false);
        assertSettings(properties("lock.assume-new-redis="), false, false);
    }

    @ParameterizedTest
    @CsvSource({"true, false", "TRUE, False", "on, off", "On, OFF", "yes, no", "YES, No"})
    void theyTakeBootsWordsForYesAndNo(String yes, String no) throws IOException {
        assertSettings(properties("lock.assume-new-redis=%s \nlock.full-grace=%s".formatted(yes, no)), true, false);
        assertSettings(yaml("lock:\n  assume-new-redis: %s\n  full-grace: %s".formatted(no, yes)), false, true);
    }

    @ParameterizedTest
    @CsvSource({"assumeNewRedis, fullGrace", "assume_new_redis, full_grace", "Assume-New-Redis, FULL-GRACE"})
    void theirNamesTakeBootsSpellings(String assumeNewRedis, String fullGrace) throws IOException {
        assertSettings(yaml("lock:\n  %s: on\n  %s: 'yes'".formatted(assumeNewRedis, fullGrace)), true, true);
    }

    @ParameterizedTest
    @CsvSource({"LOCK_ASSUME_NEW_REDIS, LOCK_FULL_GRACE", "LOCK_ASSUMENEWREDIS, LOCK_FULLGRACE"})
    void theyMayBeEnvironmentVariables(String assumeNewRedis, String fullGrace) {
        assertSettings(
                new SystemEnvironmentPropertySource(
                        "test-systemEnvironment", Map.of(assumeNewRedis, "true", fullGrace, "true")),
                true,
                true);
    }

    private static void assertSettings(PropertySource<?> source, boolean assumeNewRedis, boolean fullGrace) {
        new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(RedisLockAutoConfiguration.class))
                .withPropertyValues("lock.strategy=in-memory")
                .withInitializer(
                        context -> context.getEnvironment().getPropertySources().addFirst(source))
                .run(context -> assertThat(context.getBean(LockSettings.class))
                        .returns(assumeNewRedis, LockSettings::assumeNewRedis)
                        .returns(fullGrace, LockSettings::fullGrace));
    }

    private static PropertySource<?> properties(String text) throws IOException {
        return load(new PropertiesPropertySourceLoader(), "spring.application.name=shop\n" + text);
    }

    private static PropertySource<?> yaml(String text) throws IOException {
        return load(new YamlPropertySourceLoader(), text);
    }

    private static PropertySource<?> load(PropertySourceLoader loader, String text) throws IOException {
        return loader.load("file", new ByteArrayResource(text.getBytes(UTF_8))).get(0);
    }
}

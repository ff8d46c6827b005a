package io.github.redislock.starter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.redislock.LockBusyException;
import io.github.redislock.LockSettings;
import io.github.redislock.RedisLock;
import io.github.redislock.annotation.CurrentLease;
import io.github.redislock.annotation.RedisLocked;
import io.github.redislock.autoconfigure.AutoConfigureRedisLock;
import io.github.redislock.autoconfigure.RedisLockAutoConfiguration;
import io.github.redislock.strategy.InMemoryRedisLock;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.mockito.Answers;
import org.mockito.Mockito;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Configuration;

/** What users get for their own tests. Nothing here has a Redis. */
class TestSupportTest {

    static class Service {
        @RedisLocked("k")
        public long token() {
            return CurrentLease.get().fencingToken();
        }
    }

    @Configuration(proxyBeanMethods = false)
    @AutoConfigureRedisLock
    static class Slice {}

    final ApplicationContextRunner service = new ApplicationContextRunner().withBean(Service.class);

    @ParameterizedTest
    @ValueSource(strings = {"in-memory", "IN_MEMORY", "inMemory"})
    void theInMemoryStrategyNeedsNoRedis(String strategy) {
        service.withConfiguration(AutoConfigurations.of(RedisLockAutoConfiguration.class))
                .withPropertyValues("lock.strategy=" + strategy)
                .run(context ->
                        assertThat(context.getBean(Service.class).token()).isPositive());
    }

    @Test
    void oneAnnotationTurnsLockingOnWhateverTheStrategy() {
        service.withUserConfiguration(Slice.class)
                .withPropertyValues("lock.strategy=token", "lock.max-wait=0")
                .run(context -> {
                    try (RedisLock other =
                            context.getBean(InMemoryRedisLock.class).anotherProcess()) {
                        other.mutex("k")
                                .run(
                                        Duration.ZERO,
                                        lease -> assertThatThrownBy(context.getBean(Service.class)::token)
                                                .isInstanceOf(LockBusyException.class));
                    }
                    assertThat(context.getBean(Service.class).token()).isPositive();
                });
    }

    @Test
    void theAnnotationAssumesANewRedisUnlessToldNotTo() {
        ApplicationContextRunner slice = service.withUserConfiguration(Slice.class);
        slice.run(context ->
                assertThat(context.getBean(LockSettings.class).assumeNewRedis()).isTrue());
        slice.withPropertyValues("lock.assume-new-redis=false")
                .run(context -> assertThat(context.getBean(LockSettings.class).assumeNewRedis())
                        .isFalse());
    }

    @ParameterizedTest
    @EnumSource(
            value = Answers.class,
            names = {"RETURNS_DEFAULTS", "RETURNS_DEEP_STUBS"})
    @Tag("thorough")
    void aMockedLockPointsToTheseInstead(Answers answers) {
        service.withUserConfiguration(Slice.class)
                .withBean(RedisLock.class, () -> Mockito.mock(RedisLock.class, answers))
                .run(context -> assertThatIllegalStateException()
                        .isThrownBy(context.getBean(Service.class)::token)
                        .withMessageContainingAll("Service.token", "@AutoConfigureRedisLock", "in-memory"));
    }
}

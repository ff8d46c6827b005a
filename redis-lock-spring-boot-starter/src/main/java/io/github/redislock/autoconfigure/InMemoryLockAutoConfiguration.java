package io.github.redislock.autoconfigure;

import io.github.redislock.LockSettings;
import io.github.redislock.RedisLock;
import io.github.redislock.strategy.InMemoryRedisLock;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;

/** Gets in ahead of the real lock. Only {@link AutoConfigureRedisLock} imports it. */
@AutoConfiguration(before = RedisLockAutoConfiguration.class)
final class InMemoryLockAutoConfiguration {

    @Bean(RedisLockAutoConfiguration.LOCK)
    @ConditionalOnMissingBean(RedisLock.class)
    InMemoryRedisLock inMemoryLock(LockSettings settings) {
        return new InMemoryRedisLock(settings);
    }
}

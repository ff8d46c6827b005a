package io.github.redislock.autoconfigure;

import io.github.redislock.LockAdmin;
import io.github.redislock.LockSettings;
import io.github.redislock.RedisLock;
import io.github.redislock.strategy.TimestampRedisLock;
import io.github.redislock.strategy.TokenRedisLock;
import java.util.List;
import java.util.Locale;
import lombok.extern.slf4j.Slf4j;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.core.StringRedisTemplate;

/** Supplies the {@link RedisLock}, the annotation, and metrics and the endpoint where their libraries are present. */
@Slf4j
@AutoConfiguration
@EnableConfigurationProperties(RedisLockProperties.class)
@Import({AnnotationConfiguration.class, OperationsConfiguration.class})
public final class RedisLockAutoConfiguration {

    @Bean
    @ConditionalOnMissingBean
    RedisLock redisLock(
            RedisLockProperties properties, ConfigurableListableBeanFactory beans, Environment environment) {
        String application = environment.getProperty("spring.application.name", "");
        LockSettings settings = properties.toSettings(application.isBlank() ? "application" : application);
        StringRedisTemplate template = Templates.choose(beans);
        OutdatedProperties.refuse(environment, beans);
        log.info(
                "Redis locks use strategy {}, key prefix '{}' and a lease of {} ms",
                properties.getStrategy().name().toLowerCase(Locale.ROOT),
                settings.keyPrefix(),
                settings.lease().toMillis());
        return switch (properties.getStrategy()) {
            case TOKEN -> new TokenRedisLock(template, settings);
            case TIMESTAMP -> new TimestampRedisLock(template, settings);
        };
    }

    @Bean
    LockShutdown redisLockShutdown(ObjectProvider<RedisLock> locks) {
        return new LockShutdown(admins(locks));
    }

    @Bean
    static TransactionManagerPostProcessor redisLockTransactionManagerPostProcessor() {
        return new TransactionManagerPostProcessor();
    }

    static List<LockAdmin> admins(ObjectProvider<RedisLock> locks) {
        return locks.stream()
                .filter(LockAdmin.class::isInstance)
                .map(LockAdmin.class::cast)
                .toList();
    }
}

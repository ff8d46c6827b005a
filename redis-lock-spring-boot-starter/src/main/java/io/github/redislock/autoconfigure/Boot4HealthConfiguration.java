package io.github.redislock.autoconfigure;

import io.github.redislock.actuate.LockHealth;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** The health indicator, with Boot 4's types. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = "org.springframework.boot.health.contributor.HealthIndicator")
class Boot4HealthConfiguration {

    @Bean
    @ConditionalOnEnabledHealthIndicator("redislock")
    @ConditionalOnMissingBean(name = "redisLockHealthIndicator")
    HealthIndicator redisLockHealthIndicator(ListableBeanFactory beans) {
        return () -> {
            LockHealth health = LockHealth.of(Admins.byName(beans));
            return Health.status(health.status()).withDetails(health.details()).build();
        };
    }
}

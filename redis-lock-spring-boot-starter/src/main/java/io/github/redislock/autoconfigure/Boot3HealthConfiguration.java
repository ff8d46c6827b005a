package io.github.redislock.autoconfigure;

import io.github.redislock.actuate.LockHealth;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.actuate.autoconfigure.health.ConditionalOnEnabledHealthIndicator;
import org.springframework.boot.actuate.health.Health;
import org.springframework.boot.actuate.health.HealthIndicator;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** The health indicator, with Boot 3's types. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = "org.springframework.boot.actuate.autoconfigure.health.ConditionalOnEnabledHealthIndicator")
class Boot3HealthConfiguration {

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

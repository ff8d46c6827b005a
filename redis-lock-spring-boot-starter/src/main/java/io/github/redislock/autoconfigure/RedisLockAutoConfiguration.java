package io.github.redislock.autoconfigure;

import io.github.redislock.LockSettings;
import io.github.redislock.RedisLock;
import io.github.redislock.annotation.RedisLockedConfiguration;
import io.github.redislock.persistence.BoundConnections;
import io.github.redislock.strategy.InMemoryRedisLock;
import io.github.redislock.strategy.TimestampRedisLock;
import io.github.redislock.strategy.TokenRedisLock;
import java.time.Duration;
import java.util.Locale;
import lombok.extern.slf4j.Slf4j;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistryPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.core.StringRedisTemplate;

/** Supplies the {@link RedisLock}, the annotation, and metrics and the endpoint where their libraries are present. */
@Slf4j
@AutoConfiguration(
        beforeName = {
            "org.springframework.boot.autoconfigure.web.reactive.error.ErrorWebFluxAutoConfiguration",
            "org.springframework.boot.webflux.autoconfigure.error.ErrorWebFluxAutoConfiguration"
        })
@EnableConfigurationProperties(RedisLockProperties.class)
@Import({
    RedisLockedConfiguration.class,
    FreshReadsConfiguration.class,
    OperationsConfiguration.class,
    Boot3HealthConfiguration.class,
    Boot4HealthConfiguration.class,
    WebConfiguration.class
})
public final class RedisLockAutoConfiguration {

    /** The application may have a class of its own that is called RedisLock, whose bean would take the plain name. */
    static final String LOCK = "io.github.redislock.redisLock";

    /** A bean, so that a lock of the application's own can follow the {@code lock.*} settings too. */
    @Bean("io.github.redislock.settings")
    @ConditionalOnMissingBean
    LockSettings settings(
            RedisLockProperties properties,
            ConfigurableEnvironment environment,
            ConfigurableListableBeanFactory beans) {
        MisspeltProperties.refuse(environment);
        String application = environment.getProperty("spring.application.name", "");
        return properties.toSettings(
                application.isBlank() ? "application" : application,
                new DevelopmentRedis(environment, beans)::assumeNew);
    }

    @Bean(LOCK)
    @ConditionalOnMissingBean
    RedisLock redisLock(
            RedisLockProperties properties,
            LockSettings settings,
            ConfigurableListableBeanFactory beans,
            Environment environment) {
        log.info(
                "Locks use strategy {}, key prefix '{}' and a lease of {} ms",
                properties.getStrategy().name().toLowerCase(Locale.ROOT).replace('_', '-'),
                settings.keyPrefix(),
                settings.lease().toMillis());
        return switch (properties.getStrategy()) {
            case TOKEN -> new TokenRedisLock(template(beans, environment), settings);
            case TIMESTAMP -> new TimestampRedisLock(template(beans, environment), settings);
            case IN_MEMORY -> new InMemoryRedisLock(settings);
        };
    }

    @Bean("io.github.redislock.plainName")
    static BeanDefinitionRegistryPostProcessor plainName() {
        return registry -> {
            if (registry.containsBeanDefinition(LOCK)
                    && !registry.containsBeanDefinition("redisLock")
                    && !registry.isAlias("redisLock")) {
                registry.registerAlias(LOCK, "redisLock");
            }
        };
    }

    @Bean("io.github.redislock.shutdown")
    LockShutdown shutdown(ObjectProvider<RedisLock> locks, ConfigurableApplicationContext context) {
        Duration timeout = Binder.get(context.getEnvironment())
                .bind("spring.lifecycle.timeout-per-shutdown-phase", Duration.class)
                .orElse(Duration.ofSeconds(30));
        return new LockShutdown(Admins.of(locks), context, timeout);
    }

    @Bean(LastToClose.NAME)
    @Lazy(false)
    LastToClose lastToClose(ConfigurableApplicationContext context, LockShutdown shutdown) {
        return new LastToClose(context, shutdown);
    }

    @Bean("io.github.redislock.transactionManagers")
    static TransactionManagerPostProcessor transactionManagers() {
        return new TransactionManagerPostProcessor();
    }

    @Bean("io.github.redislock.connectionListener")
    @ConditionalOnClass(name = "org.springframework.jdbc.datasource.ConnectionHolder")
    static LockListenerPostProcessor connectionListener() {
        return new LockListenerPostProcessor(new BoundConnections());
    }

    private static StringRedisTemplate template(ConfigurableListableBeanFactory beans, Environment environment) {
        StringRedisTemplate template = Templates.choose(beans);
        OutdatedProperties.refuse(environment, beans);
        return template;
    }
}

package io.github.redislock.autoconfigure;

import io.github.redislock.RedisLock;
import io.github.redislock.actuate.LockMetrics;
import io.github.redislock.actuate.LockObservations;
import io.github.redislock.actuate.RedisLocksEndpoint;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.ObservationRegistry;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Metrics, traces and the endpoint. Registries are looked up late, so no order of auto-configurations matters. */
@Configuration(proxyBeanMethods = false)
class OperationsConfiguration {

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(MeterRegistry.class)
    static class Metrics {

        @Bean("io.github.redislock.metrics")
        SmartInitializingSingleton metrics(ObjectProvider<RedisLock> locks, ObjectProvider<MeterRegistry> meters) {
            return () -> meters.ifUnique(registry -> LockMetrics.bind(Admins.of(locks), registry));
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(ObservationRegistry.class)
    static class Traces {

        @Bean("io.github.redislock.observations")
        SmartInitializingSingleton observations(
                ObjectProvider<RedisLock> locks, ObjectProvider<ObservationRegistry> observations) {
            return () -> observations.ifUnique(
                    registry -> Admins.of(locks).forEach(lock -> lock.addListener(new LockObservations(registry))));
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
    static class Actuator {

        @Bean("io.github.redislock.endpoint")
        @ConditionalOnMissingBean
        @ConditionalOnAvailableEndpoint
        RedisLocksEndpoint redisLocksEndpoint(BeanFactory beans, RedisLockProperties properties) {
            return new RedisLocksEndpoint(beans, properties.getEndpoint().isForceRelease());
        }
    }
}

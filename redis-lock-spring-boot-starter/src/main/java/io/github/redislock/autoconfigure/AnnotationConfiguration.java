package io.github.redislock.autoconfigure;

import io.github.redislock.annotation.RedisLockedAdvisor;
import org.springframework.aop.config.AopConfigUtils;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.context.annotation.Role;
import org.springframework.core.type.AnnotationMetadata;

/** Makes {@code @RedisLocked} work. */
@Configuration(proxyBeanMethods = false)
@Role(BeanDefinition.ROLE_INFRASTRUCTURE)
@Import(AnnotationConfiguration.Proxying.class)
class AnnotationConfiguration {

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static RedisLockedAdvisor redisLockedAdvisor(ConfigurableBeanFactory beans) {
        return new RedisLockedAdvisor(
                beans, () -> beans.getBean(RedisLockProperties.class).getMaxWait());
    }

    /** Not left to Boot, where {@code spring.aop.auto=false} would let annotated methods run unlocked. */
    static class Proxying implements ImportBeanDefinitionRegistrar {

        @Override
        public void registerBeanDefinitions(AnnotationMetadata metadata, BeanDefinitionRegistry registry) {
            AopConfigUtils.registerAutoProxyCreatorIfNecessary(registry);
        }
    }
}

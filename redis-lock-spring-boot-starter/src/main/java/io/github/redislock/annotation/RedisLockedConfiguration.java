package io.github.redislock.annotation;

import org.springframework.aop.Advisor;
import org.springframework.aop.config.AopConfigUtils;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.BeanDefinitionRegistryPostProcessor;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.context.annotation.Role;
import org.springframework.core.Ordered;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotationMetadata;

/**
 * Makes {@link RedisLocked} work. The starter imports it. Its beans have qualified names, which no class of the
 * application's can clash with.
 */
@Configuration(proxyBeanMethods = false)
@Role(BeanDefinition.ROLE_INFRASTRUCTURE)
@Import(RedisLockedConfiguration.Proxying.class)
public class RedisLockedConfiguration {

    /** The default of {@code lock.advice-order}: outside the advice for transactions, caching and Spring Retry. */
    public static final int DEFAULT_ORDER = Ordered.LOWEST_PRECEDENCE - 100;

    @Bean("io.github.redislock.lockedMethods")
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static LockedMethods lockedMethods(ConfigurableListableBeanFactory beans) {
        return new LockedMethods(beans);
    }

    /** Of two advisors with the same order, the later runs inside. So these are registered after all configuration. */
    @Bean("io.github.redislock.advisorRegistrar")
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static BeanDefinitionRegistryPostProcessor advisorRegistrar() {
        return registry -> {
            register(registry, "io.github.redislock.lockAdvisor", LockAdvisor.class);
            register(registry, "io.github.redislock.bodyAdvisor", BodyAdvisor.class);
        };
    }

    @Bean("io.github.redislock.repeatedCalls")
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static RepeatedCalls repeatedCalls(ApplicationContext context) {
        return new RepeatedCalls(context);
    }

    @Bean("io.github.redislock.proxyCheck")
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static ProxyCheck proxyCheck(LockedMethods methods, ConfigurableListableBeanFactory beans) {
        return new ProxyCheck(methods, beans);
    }

    private static void register(BeanDefinitionRegistry registry, String name, Class<? extends Advisor> type) {
        if (!registry.containsBeanDefinition(name)) {
            RootBeanDefinition advisor = new RootBeanDefinition(type);
            advisor.setRole(BeanDefinition.ROLE_INFRASTRUCTURE);
            registry.registerBeanDefinition(name, advisor);
        }
    }

    static final class LockAdvisor extends DefaultPointcutAdvisor {

        private static final long serialVersionUID = 1L;

        LockAdvisor(LockedMethods methods, Environment environment) {
            super(methods, new LockAdvice(methods, environment));
            setOrder(Binder.get(environment)
                    .bind("lock.advice-order", Integer.class)
                    .orElse(DEFAULT_ORDER));
        }
    }

    static final class BodyAdvisor extends DefaultPointcutAdvisor {

        private static final long serialVersionUID = 1L;

        BodyAdvisor(LockedMethods methods) {
            super(methods, new BodyAdvice(methods));
        }
    }

    /** Not left to Boot, where {@code spring.aop.auto=false} would let annotated methods run unlocked. */
    static class Proxying implements ImportBeanDefinitionRegistrar {

        @Override
        public void registerBeanDefinitions(AnnotationMetadata metadata, BeanDefinitionRegistry registry) {
            AopConfigUtils.registerAutoProxyCreatorIfNecessary(registry);
        }
    }
}

package io.github.redislock.autoconfigure;

import java.util.Arrays;
import org.springframework.beans.factory.annotation.AnnotatedBeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.type.MethodMetadata;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Tells how much of the Redis set-up the application has left to Spring Boot. */
final class BootsRedis {

    private BootsRedis() {}

    static boolean followsTheProperties(ConfigurableListableBeanFactory beans) {
        return isBoots(beans, "redisConnectionDetails") && followsTheConnectionDetails(beans);
    }

    static boolean followsTheConnectionDetails(ConfigurableListableBeanFactory beans) {
        return Arrays.stream(beans.getBeanNamesForType(RedisConnectionFactory.class))
                        .allMatch(name -> isBoots(beans, name))
                && beans.getBeanNamesForType(RedisConfiguration.class).length == 0;
    }

    private static boolean isBoots(ConfigurableListableBeanFactory beans, String name) {
        if (beans.containsBeanDefinition(name)
                && beans.getBeanDefinition(name) instanceof AnnotatedBeanDefinition bean) {
            MethodMetadata method = bean.getFactoryMethodMetadata();
            return method != null && method.getDeclaringClassName().startsWith("org.springframework.boot.");
        }
        return false;
    }
}

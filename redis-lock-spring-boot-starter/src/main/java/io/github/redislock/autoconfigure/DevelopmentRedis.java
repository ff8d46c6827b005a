package io.github.redislock.autoconfigure;

import java.net.URLClassLoader;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.cloud.CloudPlatform;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.util.ClassUtils;

/**
 * Decides {@code lock.assume-new-redis} when the user has not. A wrong no costs one wait at start-up and a wrong yes can
 * give two holders, so each sign is something that a development tool has done, and never that its classes are there.
 */
@Slf4j
@RequiredArgsConstructor
final class DevelopmentRedis {

    /** Spring's test framework adds this property source to every {@code @SpringBootTest} and slice. */
    private static final String TEST_PROPERTIES = "Inlined Test Properties";

    private static final String DEVTOOLS_PROPERTIES = "devtools";
    private static final String DEVTOOLS_LOADER =
            "org.springframework.boot.devtools.restart.classloader.RestartClassLoader";

    /** Boot 3's type, and Boot 4's. */
    private static final List<String> REDIS_DETAILS = List.of(
            "org.springframework.boot.autoconfigure.data.redis.RedisConnectionDetails",
            "org.springframework.boot.data.redis.autoconfigure.DataRedisConnectionDetails");

    /** The base classes of what Testcontainers and Docker Compose supply, which are the same in both. */
    private static final Set<String> CONTAINER_DETAILS = Set.of(
            "org.springframework.boot.testcontainers.service.connection"
                    + ".ContainerConnectionDetailsFactory$ContainerConnectionDetails",
            "org.springframework.boot.docker.compose.service.connection"
                    + ".DockerComposeConnectionDetailsFactory$DockerComposeConnectionDetails");

    private final ConfigurableEnvironment environment;
    private final ConfigurableListableBeanFactory beans;

    boolean assumeNew() {
        Optional<String> sign = sign();
        sign.ifPresent(reason -> log.info(
                "lock.assume-new-redis is on, because {}. Set it to false if other processes share this Redis",
                reason));
        return sign.isPresent();
    }

    private Optional<String> sign() {
        if (isATest()) {
            return Optional.of("this is a test");
        } else if (devtoolsWatchesTheClasses()) {
            return Optional.of("devtools is active");
        } else if (detailsComeFromAContainer() && noOtherRedisIsInUse()) {
            return Optional.of("Redis comes from Testcontainers or Docker Compose");
        }
        return Optional.empty();
    }

    private boolean isATest() {
        return environment.getPropertySources().contains(TEST_PROPERTIES)
                || beans.getBeanNamesForType(InMemoryLockAutoConfiguration.class).length > 0;
    }

    /**
     * Only Boot 4 lets a library add to devtools' defaults, and devtools applies those under any {@code java -cp}, even
     * in production. So it must also have folders of classes to watch, on a machine that is no cloud platform.
     */
    private boolean devtoolsWatchesTheClasses() {
        return environment.getPropertySources().contains(DEVTOOLS_PROPERTIES)
                && beans.getBeanClassLoader() instanceof URLClassLoader loader
                && loader.getClass().getName().equals(DEVTOOLS_LOADER)
                && loader.getURLs().length > 0
                && !isOnACloudPlatform();
    }

    private boolean isOnACloudPlatform() {
        CloudPlatform platform = CloudPlatform.getActive(environment);
        return platform != null && platform != CloudPlatform.NONE;
    }

    private boolean detailsComeFromAContainer() {
        ClassLoader loader = beans.getBeanClassLoader();
        List<String> names = REDIS_DETAILS.stream()
                .filter(type -> ClassUtils.isPresent(type, loader))
                .flatMap(type -> Arrays.stream(beans.getBeanNamesForType(ClassUtils.resolveClassName(type, loader))))
                .toList();
        return !names.isEmpty() && names.stream().allMatch(this::describesAContainer);
    }

    private boolean describesAContainer(String bean) {
        return Stream.<Class<?>>iterate(beans.getType(bean), Objects::nonNull, Class::getSuperclass)
                .anyMatch(type -> CONTAINER_DETAILS.contains(type.getName()));
    }

    /** Every lock gets the same settings, and a factory of the application's own may lead anywhere. */
    private boolean noOtherRedisIsInUse() {
        if (!BootsRedis.followsTheConnectionDetails(beans)) {
            return false;
        }
        List<RedisConnectionFactory> factories =
                beans.getBeanProvider(RedisConnectionFactory.class).stream().toList();
        return beans.getBeanProvider(StringRedisTemplate.class).stream()
                .allMatch(template -> factories.contains(template.getConnectionFactory()));
    }
}

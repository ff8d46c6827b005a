package io.github.redislock.starter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.AdditionalAnswers.delegatesTo;
import static org.mockito.Mockito.RETURNS_DEEP_STUBS;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import io.github.redislock.LockSettings;
import io.github.redislock.RedisLock;
import io.github.redislock.testkit.RedisServer;
import java.lang.reflect.Constructor;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.beans.BeanUtils;
import org.springframework.boot.autoconfigure.service.connection.ConnectionDetails;
import org.springframework.boot.docker.compose.core.ImageReference;
import org.springframework.boot.docker.compose.core.RunningService;
import org.springframework.boot.docker.compose.lifecycle.DockerComposeServicesReadyEvent;
import org.springframework.boot.docker.compose.service.connection.DockerComposeConnectionDetailsFactory;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.testcontainers.service.connection.ServiceConnection;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.test.util.ReflectionTestUtils;
import org.springframework.util.ClassUtils;
import org.testcontainers.containers.GenericContainer;

/** Boot's own service connections, with a mock for each container that gives the address of the tests' Redis. */
class ServiceConnectionTest extends StarterTestBase {

    private static final int REDIS_PORT = 6379;

    @Configuration(proxyBeanMethods = false)
    static class Containers {
        @Bean
        @ServiceConnection(name = "redis")
        GenericContainer<?> redis() {
            GenericContainer<?> container = mock(GenericContainer.class);
            when(container.getHost()).thenReturn(RedisServer.HOST);
            when(container.getMappedPort(REDIS_PORT)).thenReturn(server.port());
            return container;
        }
    }

    /** Boot lets only a factory extend the base class of a Compose service's details. */
    abstract static class OtherService extends DockerComposeConnectionDetailsFactory<ConnectionDetails> {

        OtherService() {
            super("other");
        }

        static final class Details extends DockerComposeConnectionDetails {
            Details() {
                super(mock(RunningService.class));
            }
        }
    }

    /** The container is declared first, so that auto-configuration finds it. */
    final ApplicationContextRunner testcontainers = new ApplicationContextRunner()
            .withUserConfiguration(Containers.class, Application.class)
            .withPropertyValues(
                    "spring.data.redis.repositories.enabled=false", "spring.autoconfigure.exclude=" + DATABASES);

    final ApplicationContextRunner compose = withRedisFromCompose(plain);

    final ApplicationContextRunner byProperties = plain.withPropertyValues(
            "spring.data.redis.host=" + RedisServer.HOST, "spring.data.redis.port=" + server.port());

    @Test
    void aRedisFromAContainerIsAssumedNew() {
        for (ApplicationContextRunner runner : List.of(testcontainers, compose)) {
            runner.run(context -> {
                assertThat(context.getBean(LockSettings.class).assumeNewRedis()).isTrue();
                context.getBean(RedisLock.class)
                        .mutex("k")
                        .run(LONG, lease -> assertThat(held("k")).isTrue());
            });
        }
    }

    @Test
    void anExplicitFalseWins() {
        assertNotAssumed(testcontainers.withPropertyValues("lock.assume-new-redis=false"));
        assertNotAssumed(compose.withPropertyValues("lock.assume-new-redis=off"));
    }

    @Test
    void aRedisFromPropertiesIsNotAssumedNewEvenBesideAnotherContainer() {
        assertNotAssumed(byProperties);
        assertNotAssumed(byProperties.withBean(ConnectionDetails.class, OtherService.Details::new));
    }

    @Test
    void connectionDetailsFromElsewhereAreNotAssumedNew() {
        byProperties.withPropertyValues("lock.strategy=in-memory").run(context -> {
            Object boots = context.getBean("redisConnectionDetails");
            Class<?> type = boots.getClass().getInterfaces()[0];
            Object own = mock(type, delegatesTo(boots));
            assertNotAssumed(
                    plain.withInitializer(other -> other.getBeanFactory().registerSingleton("own", own)));
        });
    }

    @Test
    void aContainerSaysNothingOfARedisThatTheApplicationNamesItself() {
        RedisStandaloneConfiguration own = new RedisStandaloneConfiguration(RedisServer.HOST, server.port());
        assertNotAssumed(compose.withBean(RedisStandaloneConfiguration.class, () -> own));
        assertNotAssumed(compose.withBean(LettuceConnectionFactory.class, () -> new LettuceConnectionFactory(own)));
        assertNotAssumed(compose.withBean(
                "billing",
                StringRedisTemplate.class,
                () -> new StringRedisTemplate(new LettuceConnectionFactory(own))));
    }

    /** In memory, because a real lock would now wait for the young server. */
    private static void assertNotAssumed(ApplicationContextRunner runner) {
        runner.withPropertyValues("lock.strategy=in-memory")
                .run(context -> assertThat(context.getBean(LockSettings.class).assumeNewRedis())
                        .isFalse());
    }

    /** Tells Boot's listener what Boot tells it after {@code docker compose up}. Neither constructor is public. */
    private static ApplicationContextRunner withRedisFromCompose(ApplicationContextRunner runner) {
        RunningService service = mock(RunningService.class, RETURNS_DEEP_STUBS);
        when(service.name()).thenReturn("service");
        when(service.image()).thenReturn(ImageReference.of("redis:7"));
        when(service.host()).thenReturn(RedisServer.HOST);
        when(service.ports().get(REDIS_PORT)).thenReturn(server.port());
        when(service.labels()).thenReturn(Map.of());
        when(service.env()).thenReturn(Map.of());
        Class<?> listener = ClassUtils.resolveClassName(
                "org.springframework.boot.docker.compose.service.connection"
                        + ".DockerComposeServiceConnectionsApplicationListener",
                null);
        Constructor<?> event = DockerComposeServicesReadyEvent.class.getDeclaredConstructors()[0];
        return runner.withInitializer(context -> ReflectionTestUtils.invokeMethod(
                BeanUtils.instantiateClass(listener),
                "onApplicationEvent",
                BeanUtils.instantiateClass(event, context, List.of(service))));
    }
}

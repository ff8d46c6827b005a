package io.github.redislock.support;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.ServerGroup;
import java.lang.reflect.Proxy;
import java.util.function.Supplier;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.redisson.spring.data.connection.RedissonConnectionFactory;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.config.BeanDefinitionHolder;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.cloud.context.scope.refresh.RefreshScope;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;

/** Connection factories that are not plainly Spring's Lettuce or Jedis one. */
public enum Disguise {
    REDISSON,
    WRAPPER,
    REFRESH_SCOPE;

    public StringRedisTemplate template(Rig rig, Client client, Endpoint endpoint) {
        return new StringRedisTemplate(
                switch (this) {
                    case REDISSON -> redisson(rig, endpoint.configuration());
                    case WRAPPER -> wrap(rig.template(client, endpoint).getRequiredConnectionFactory());
                    case REFRESH_SCOPE ->
                        refreshScoped(rig, client, () -> endpoint).getBean(RedisConnectionFactory.class);
                });
    }

    /** Returns a context whose factory is a proxy of the client's own class, as {@code @RefreshScope} makes it. */
    public static GenericApplicationContext refreshScoped(Rig rig, Client client, Supplier<Endpoint> endpoint) {
        GenericApplicationContext context = rig.own(new GenericApplicationContext());
        RootBeanDefinition factory = new RootBeanDefinition(
                client == Client.LETTUCE ? LettuceConnectionFactory.class : JedisConnectionFactory.class);
        factory.setInstanceSupplier(() -> client.connect(endpoint.get()));
        factory.setScope("refresh");
        BeanDefinitionHolder proxy =
                ScopedProxyUtils.createScopedProxy(new BeanDefinitionHolder(factory, "factory"), context, true);
        context.registerBeanDefinition(proxy.getBeanName(), proxy.getBeanDefinition());
        context.registerBean(RefreshScope.class);
        context.refresh();
        return context;
    }

    private static RedisConnectionFactory wrap(RedisConnectionFactory factory) {
        return (RedisConnectionFactory) Proxy.newProxyInstance(
                Disguise.class.getClassLoader(),
                new Class<?>[] {RedisConnectionFactory.class},
                (proxy, method, arguments) -> AopUtils.invokeJoinpointUsingReflection(factory, method, arguments));
    }

    private static RedisConnectionFactory redisson(Rig rig, RedisConfiguration where) {
        Config config = new Config().setThreads(2).setNettyThreads(2);
        if (where instanceof RedisSentinelConfiguration sentinels) {
            config.useSentinelServers()
                    .setMasterName(ServerGroup.PRIMARY_NAME)
                    .setMasterConnectionMinimumIdleSize(1)
                    .setSlaveConnectionMinimumIdleSize(1)
                    .addSentinelAddress(sentinels.getSentinels().stream()
                            .map(node -> "redis://" + node.asString())
                            .toArray(String[]::new));
        } else if (where instanceof RedisClusterConfiguration cluster) {
            config.useClusterServers()
                    .setMasterConnectionMinimumIdleSize(1)
                    .setSlaveConnectionMinimumIdleSize(1)
                    .addNodeAddress(cluster.getClusterNodes().stream()
                            .map(node -> "redis://" + node.asString())
                            .toArray(String[]::new));
        } else {
            config.useSingleServer()
                    .setConnectionMinimumIdleSize(1)
                    .setAddress("redis://" + RedisServer.HOST + ":" + ((RedisStandaloneConfiguration) where).getPort());
        }
        RedissonClient client = Redisson.create(config);
        rig.own(() -> client.shutdown(0, 2, SECONDS));
        return new RedissonConnectionFactory(client);
    }
}

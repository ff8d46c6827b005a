package io.github.redislock.benchmark.recovery;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.redislock.RedisLock;
import io.github.redislock.strategy.TokenRedisLock;
import io.github.redislock.testkit.ServerGroup;
import java.util.Collection;
import java.util.concurrent.locks.Lock;
import java.util.function.Function;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisNode;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.integration.redis.util.RedisLockRegistry;

/** The libraries whose recoveries are compared, each on its defaults. */
public enum Library {
    OURS,
    SPRING_INTEGRATION,
    REDISSON;

    /** Stands for one process. */
    record Client(Function<String, Lock> locks, Runnable stop) {}

    /** Returns a Redisson client for the servers that Spring would use. */
    public static RedissonClient redisson(RedisConfiguration servers) {
        Config config = new Config();
        if (servers instanceof RedisClusterConfiguration cluster) {
            config.useClusterServers().addNodeAddress(addresses(cluster.getClusterNodes()));
        } else if (servers instanceof RedisSentinelConfiguration sentinel) {
            config.useSentinelServers()
                    .setMasterName(ServerGroup.PRIMARY_NAME)
                    .addSentinelAddress(addresses(sentinel.getSentinels()));
        } else {
            RedisStandaloneConfiguration one = (RedisStandaloneConfiguration) servers;
            config.useSingleServer().setAddress("redis://" + one.getHostName() + ":" + one.getPort());
        }
        return Redisson.create(config);
    }

    Client connect(RedisConfiguration servers) {
        if (this == REDISSON) {
            RedissonClient redisson = redisson(servers);
            return new Client(redisson::getLock, () -> redisson.shutdown(0, 2, SECONDS));
        }
        LettuceConnectionFactory factory =
                new LettuceConnectionFactory(servers, Fleet.connections().build());
        factory.afterPropertiesSet();
        if (this == SPRING_INTEGRATION) {
            return new Client(new RedisLockRegistry(factory, "locks")::obtain, factory::destroy);
        }
        RedisLock lock = new TokenRedisLock(new StringRedisTemplate(factory), Fleet.FOUNDER);
        return new Client(key -> lock.mutex(key).asLock(), () -> {
            lock.close();
            factory.destroy();
        });
    }

    private static String[] addresses(Collection<RedisNode> nodes) {
        return nodes.stream().map(node -> "redis://" + node.asString()).toArray(String[]::new);
    }
}

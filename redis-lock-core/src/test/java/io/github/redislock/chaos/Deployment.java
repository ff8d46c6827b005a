package io.github.redislock.chaos;

import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.ServerGroup;
import java.util.List;
import java.util.Set;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;

/** The servers that the chaos test runs on. They can all evict. */
enum Deployment {
    /** Three Sentinels, and a primary with two replicas. */
    SENTINEL,
    /** Three shards with a replica each. */
    CLUSTER;

    static final int SHARDS = 3;
    static final String MEMORY = "200mb";

    private static final String[] EVICTING = {"maxmemory " + MEMORY, "maxmemory-policy volatile-lru"};

    ServerGroup start() {
        return this == SENTINEL ? ServerGroup.withSentinels(2, EVICTING) : ServerGroup.cluster(SHARDS, true, EVICTING);
    }

    /** Takes the addresses of the Sentinels, if there are any, and then of the servers. */
    RedisConfiguration configuration(List<String> addresses) {
        return this == SENTINEL
                ? new RedisSentinelConfiguration(ServerGroup.PRIMARY_NAME, Set.copyOf(addresses.subList(0, 3)))
                : new RedisClusterConfiguration(addresses);
    }

    /** Starts a planned failover, or throws if the servers refuse. */
    void failOver(ServerGroup group, RedisServer replica) {
        if (this == SENTINEL) {
            group.sentinels().get(0).call("SENTINEL", "FAILOVER", ServerGroup.PRIMARY_NAME);
        } else {
            replica.call("CLUSTER", "FAILOVER");
        }
    }
}

package io.github.redislock.redis;

import static java.util.Objects.requireNonNull;

import io.github.redislock.LockUnavailableException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;

/** One shard, wherever the Sentinels say. They are asked every heartbeat, since a replaced primary may look healthy. */
final class SentinelTopology extends DiscoveredTopology {

    private final List<Address> sentinels;
    private final String name;
    private volatile @Nullable Shard shard;

    SentinelTopology(Environment environment, Runnable onConnected, RedisSentinelConfiguration configuration) {
        super(environment, onConnected, Environment.heartbeatNanos(environment.settings));
        this.sentinels = Address.of(configuration.getSentinels());
        this.name = requireNonNull(requireNonNull(configuration.getMaster()).getName());
    }

    @Override
    List<Address> informants() {
        return sentinels;
    }

    @Override
    Wire connect(Address informant) {
        return environment.driver.connectToSentinel(informant);
    }

    @Override
    Request question() {
        return Request.of("SENTINEL", "get-master-addr-by-name", name);
    }

    @Override
    void learn(Reply reply, Address informant) {
        if (reply.values().size() < 2) {
            throw new LockUnavailableException("it knows no primary named '" + name + "'");
        }
        Shard only = shard == null ? addShard() : shard;
        only.link.pointAt(List.of(new Address(reply.text(0), Integer.parseInt(reply.text(1)))));
        shard = only;
    }

    @Override
    @Nullable
    Shard shardFor(int slot) {
        return shard;
    }
}

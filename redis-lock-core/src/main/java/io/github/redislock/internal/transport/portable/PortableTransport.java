package io.github.redislock.internal.transport.portable;

import io.github.redislock.LockSettings;
import io.github.redislock.internal.transport.BatchingTransport;
import io.github.redislock.internal.transport.FixedTopology;
import io.github.redislock.internal.transport.Transport;
import io.github.redislock.internal.transport.primary.Policy;
import io.github.redislock.internal.transport.redis.Address;
import java.util.List;
import java.util.Objects;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/**
 * Opens the transport through a factory's own connections. What lies behind them is unknown, so it is examined as a
 * proxy would be. WAIT needs the very socket that wrote, which no factory promises, so a failover costs a grace.
 */
public final class PortableTransport {

    private static final Address FACTORY = new Address("the connection factory", 0);

    private PortableTransport() {}

    public static Transport.Factory on(RedisConnectionFactory factory, LockSettings settings) {
        if (Objects.requireNonNullElse(settings.replicaAcks(), 0) > 0) {
            throw new IllegalArgumentException(
                    "lock.replica-acks=" + settings.replicaAcks() + " cannot be met through "
                            + factory.getClass().getName()
                            + ", because the portable transport cannot wait for replicas. Use auto, or Spring's own Lettuce or Jedis factory");
        }
        Policy policy = Policy.of(settings.withReplicaAcks(0));
        return needs -> new BatchingTransport(
                needs,
                policy,
                new PortableDriver(factory, policy),
                (connector, batchers) ->
                        new FixedTopology(needs.scheduler(), connector, batchers, policy, List.of(FACTORY)));
    }
}

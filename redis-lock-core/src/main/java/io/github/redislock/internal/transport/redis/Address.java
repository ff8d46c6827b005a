package io.github.redislock.internal.transport.redis;

import static java.util.Objects.requireNonNull;

import java.util.Collection;
import java.util.List;
import org.springframework.data.redis.connection.RedisNode;

/** A Redis server. A port of zero makes the host the path of a Unix socket. */
public record Address(String host, int port) {

    public static Address of(RedisNode node) {
        return new Address(requireNonNull(node.getHost()), requireNonNull(node.getPort()));
    }

    public static List<Address> of(Collection<RedisNode> nodes) {
        return nodes.stream().map(Address::of).toList();
    }

    @Override
    public String toString() {
        return port == 0 ? host : host + ":" + port;
    }
}

package io.github.redislock.internal.transport.direct.lettuce;

import io.lettuce.core.RedisURI;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.SocketAddressResolver;
import io.netty.resolver.DefaultAddressResolverGroup;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import lombok.RequiredArgsConstructor;

/**
 * Looks a host name up on the thread that connects. Lettuce 6 leaves that to a resolver that blocks the event loop,
 * where a slow name server would hold up every renewal.
 */
@RequiredArgsConstructor
final class LettuceLookup extends SocketAddressResolver {

    private final ClientResources resources;

    @Override
    public SocketAddress resolve(RedisURI uri) {
        SocketAddress address = resources.socketAddressResolver().resolve(uri);
        boolean blocking = resources.addressResolverGroup() instanceof DefaultAddressResolverGroup;
        return blocking && address instanceof InetSocketAddress named && named.isUnresolved()
                ? new InetSocketAddress(named.getHostString(), named.getPort())
                : address;
    }
}

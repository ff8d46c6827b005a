package io.github.redislock.internal.transport.direct.lettuce;

import static org.assertj.core.api.Assertions.assertThat;

import io.lettuce.core.RedisURI;
import io.lettuce.core.resource.ClientResources;
import io.netty.resolver.DefaultAddressResolverGroup;
import io.netty.resolver.NoopAddressResolverGroup;
import java.net.InetSocketAddress;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LettuceLookupTest {

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void onlyABlockingResolverIsSparedTheName(boolean blocking) {
        ClientResources theirs = ClientResources.builder()
                .addressResolverGroup(
                        blocking ? DefaultAddressResolverGroup.INSTANCE : NoopAddressResolverGroup.INSTANCE)
                .build();
        InetSocketAddress address =
                (InetSocketAddress) new LettuceLookup(theirs).resolve(RedisURI.create("localhost", 1));
        theirs.shutdown();
        assertThat(address.isUnresolved()).isEqualTo(!blocking);
        assertThat(address.getHostString()).isEqualTo("localhost"); // TLS checks the certificate against this.
    }
}

package io.github.redislock.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.github.redislock.support.Client;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.Certificate;
import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.ServerGroup;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;

/** The contract over TLS, as an ACL user, in database 3. */
class TlsContractTest {

    abstract static class Deployed extends RedisContract {
        Deployed(Stack stack) {
            super(stack);
        }

        @Override
        Endpoint deploy() {
            Certificate certificate = Certificate.create();
            int port = RedisServer.freePort();
            rig.server(certificate.serverSettings(port)).addUser("app", "secret", "~*", "&*", "+@all");
            RedisStandaloneConfiguration configuration = (RedisStandaloneConfiguration)
                    Endpoint.asUser(port, "app", "secret").configuration();
            configuration.setDatabase(3);
            return new Endpoint(configuration, certificate, false);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aClusterWhoseCertificateNamesOnlyItsAnnouncedHost(Client client) throws Exception {
        try (Rig rig = new Rig()) {
            assumeFalse(rig.server().info("redis_version").startsWith("6."), "host names came with Redis 7");
            Certificate certificate = Certificate.create("dns:localhost");
            int port = RedisServer.freePort();
            List<String> settings = new ArrayList<>(List.of(certificate.serverSettings(port)));
            settings.addAll(List.of(
                    "tls-cluster yes",
                    "tls-ca-cert-file '" + certificate.certificateFile() + "'",
                    "cluster-announce-ip " + RedisServer.HOST,
                    "cluster-announce-hostname localhost",
                    "cluster-preferred-endpoint-type hostname"));
            rig.own(ServerGroup.cluster(1, false, settings.toArray(String[]::new)));
            Endpoint endpoint =
                    new Endpoint(new RedisClusterConfiguration(List.of("localhost:" + port)), certificate, false);

            assertThat(rig.newcomer(Stack.token(client), endpoint, Rig.QUICK).tryLock("k", "id", 1000))
                    .isTrue();
        }
    }

    @Nested
    @Tag("thorough")
    class TokenOnLettuce extends Deployed {
        TokenOnLettuce() {
            super(Stack.TOKEN_LETTUCE);
        }
    }

    @Nested
    @Tag("thorough")
    class TimestampOnJedis extends Deployed {
        TimestampOnJedis() {
            super(Stack.TIMESTAMP_JEDIS);
        }
    }
}

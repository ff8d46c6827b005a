package io.github.redislock.contract;

import io.github.redislock.support.Endpoint;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.Certificate;
import io.github.redislock.testkit.RedisServer;
import org.junit.jupiter.api.Nested;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;

/** The contract over TLS, as an ACL user, in database 3. */
class TlsContractTest {

    abstract static class Deployed extends LockContract {
        Deployed(Stack stack) {
            super(stack);
        }

        @Override
        Endpoint deploy() {
            Certificate certificate = Certificate.create();
            int port = RedisServer.freePort();
            rig.server(certificate.serverSettings(port))
                    .call("ACL", "SETUSER", "app", "on", ">secret", "~*", "&*", "+@all");
            RedisStandaloneConfiguration configuration = (RedisStandaloneConfiguration)
                    Endpoint.asUser(port, "app", "secret").configuration();
            configuration.setDatabase(3);
            return new Endpoint(configuration, certificate, false);
        }
    }

    @Nested
    class TokenOnLettuce extends Deployed {
        TokenOnLettuce() {
            super(Stack.TOKEN_LETTUCE);
        }
    }

    @Nested
    class TimestampOnJedis extends Deployed {
        TimestampOnJedis() {
            super(Stack.TIMESTAMP_JEDIS);
        }
    }
}

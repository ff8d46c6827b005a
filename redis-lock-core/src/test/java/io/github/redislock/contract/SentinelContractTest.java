package io.github.redislock.contract;

import io.github.redislock.support.Endpoint;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.ServerGroup;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;

/** The contract behind three Sentinels with credentials of their own, where Lettuce is told to read from the replica. */
class SentinelContractTest {

    abstract static class Deployed extends RedisContract {
        Deployed(Stack stack) {
            super(stack);
        }

        @Override
        Endpoint deploy() {
            ServerGroup group = rig.own(ServerGroup.withSentinels(1));
            group.servers().forEach(server -> server.addUser("app", "one", "~*", "&*", "+@all"));

            RedisSentinelConfiguration configuration =
                    (RedisSentinelConfiguration) Endpoint.sentinels(group).configuration();
            configuration.setUsername("app");
            configuration.setPassword("one");
            if (group.servers().get(0).isAtLeast(6, 2)) { // Sentinel has had users since then.
                group.sentinels().forEach(server -> server.addUser("watcher", "two", "&*", "+@all"));
                configuration.setSentinelUsername("watcher");
                configuration.setSentinelPassword("two");
            }
            return new Endpoint(configuration, null, true);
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
    class TimestampOnJedis extends Deployed {
        TimestampOnJedis() {
            super(Stack.TIMESTAMP_JEDIS);
        }
    }
}

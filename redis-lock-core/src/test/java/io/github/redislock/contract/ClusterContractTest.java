package io.github.redislock.contract;

import io.github.redislock.support.Endpoint;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.ServerGroup;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;

/** The contract on three shards with a replica each, where Lettuce is told to read from replicas. */
class ClusterContractTest {

    abstract static class Deployed extends RedisContract {
        Deployed(Stack stack) {
            super(stack);
        }

        @Override
        Endpoint deploy() {
            return new Endpoint(
                    Endpoint.cluster(rig.own(ServerGroup.cluster(3, true))).configuration(), null, true);
        }
    }

    @Nested
    @Tag("thorough")
    class TimestampOnLettuce extends Deployed {
        TimestampOnLettuce() {
            super(Stack.TIMESTAMP_LETTUCE);
        }
    }

    @Nested
    class TokenOnJedis extends Deployed {
        TokenOnJedis() {
            super(Stack.TOKEN_JEDIS);
        }
    }
}

package io.github.redislock.contract;

import io.github.redislock.support.Endpoint;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.ServerGroup;
import org.junit.jupiter.api.Nested;

/** The contract behind three Sentinels, where Lettuce is told to read from the replica. */
class SentinelContractTest {

    abstract static class Deployed extends LockContract {
        Deployed(Stack stack) {
            super(stack);
        }

        @Override
        Endpoint deploy() {
            return new Endpoint(
                    Endpoint.sentinels(rig.own(ServerGroup.withSentinels(1))).configuration(), null, true);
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

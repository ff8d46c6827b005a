package io.github.redislock.contract;

import io.github.redislock.support.Endpoint;
import io.github.redislock.support.Stack;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;

/** The contract on one server. */
class StandaloneContractTest {

    abstract static class Deployed extends RedisContract {
        Deployed(Stack stack) {
            super(stack);
        }

        @Override
        Endpoint deploy() {
            return Endpoint.at(rig.server().port());
        }
    }

    @Nested
    class TokenOnLettuce extends Deployed {
        TokenOnLettuce() {
            super(Stack.TOKEN_LETTUCE);
        }
    }

    @Nested
    @Tag("thorough")
    class TokenOnJedis extends Deployed {
        TokenOnJedis() {
            super(Stack.TOKEN_JEDIS);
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
    @Tag("thorough")
    class TimestampOnJedis extends Deployed {
        TimestampOnJedis() {
            super(Stack.TIMESTAMP_JEDIS);
        }
    }
}

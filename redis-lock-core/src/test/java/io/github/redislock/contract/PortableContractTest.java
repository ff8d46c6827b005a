package io.github.redislock.contract;

import io.github.redislock.LockSettings;
import io.github.redislock.RedisLock;
import io.github.redislock.support.Disguise;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.ServerGroup;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;

/** The contract through factories that are not plainly Spring's. */
class PortableContractTest {

    abstract static class Deployed extends RedisContract {

        private final Disguise disguise;

        Deployed(Stack stack, Disguise disguise) {
            super(stack);
            this.disguise = disguise;
        }

        @Override
        Endpoint deploy() {
            return Endpoint.at(rig.server().port());
        }

        @Override
        RedisLock process(Endpoint endpoint, LockSettings settings) {
            return rig.own(stack().lock(disguise.template(rig, stack().client, endpoint), settings));
        }
    }

    @Nested
    class OnRedisson extends Deployed {
        OnRedisson() {
            super(Stack.TOKEN_LETTUCE, Disguise.REDISSON);
        }
    }

    @Nested
    @Tag("thorough")
    class OnAWrapperOfJedis extends Deployed {
        OnAWrapperOfJedis() {
            super(Stack.TIMESTAMP_JEDIS, Disguise.WRAPPER);
        }
    }

    @Nested
    @Tag("thorough")
    class OnARefreshScopedSentinelFactory extends Deployed {
        OnARefreshScopedSentinelFactory() {
            super(Stack.TOKEN_LETTUCE, Disguise.REFRESH_SCOPE);
        }

        @Override
        Endpoint deploy() {
            return new Endpoint(
                    Endpoint.sentinels(rig.own(ServerGroup.withSentinels(1))).configuration(), null, true);
        }
    }

    @Nested
    @Tag("thorough")
    class OnAWrapperOfACluster extends Deployed {
        OnAWrapperOfACluster() {
            super(Stack.TOKEN_LETTUCE, Disguise.WRAPPER);
        }

        @Override
        Endpoint deploy() {
            return Endpoint.cluster(rig.own(ServerGroup.cluster(3, false)));
        }
    }
}

package io.github.redislock.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.LockSettings;
import io.github.redislock.RedisLock;
import io.github.redislock.servers.Setup;
import io.github.redislock.support.Endpoint;
import io.github.redislock.testkit.service.Service;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;

/** The contract through real proxies, and through imitations of the products that cannot be run. */
@Tag("thorough")
class ServersContractTest {

    /** A contract runs on the thread of the class around it. With one such class for each, they run side by side. */
    abstract static class Deployed {

        private final Setup setup;

        Deployed(Setup setup) {
            this.setup = setup;
        }

        @Nested
        class Contract extends RedisContract {

            private boolean mayEvict;

            Contract() {
                super(setup.stack);
            }

            @Override
            Endpoint deploy() {
                Service service = setup.start(rig);
                mayEvict = Setup.mayEvict(service);
                return Setup.endpoint(service);
            }

            @Override
            RedisLock process(Endpoint endpoint, LockSettings settings) {
                return setup.lock(rig, endpoint, settings);
            }

            /** Where a key may be evicted, one that is merely deleted is put back. An operator must force it. */
            @Override
            public void takeAway(String key) {
                if (mayEvict) {
                    assertThat(c().admin().forceRelease(key)).isTrue();
                } else {
                    super.takeAway(key);
                }
            }
        }
    }

    @Nested
    class OnTwemproxy extends Deployed {
        OnTwemproxy() {
            super(Setup.TWEMPROXY);
        }
    }

    @Nested
    class OnTwemproxyOverTwo extends Deployed {
        OnTwemproxyOverTwo() {
            super(Setup.TWEMPROXY_OVER_TWO);
        }
    }

    @Nested
    class OnHaProxy extends Deployed {
        OnHaProxy() {
            super(Setup.HAPROXY);
        }
    }

    @Nested
    class OnAzureCache extends Deployed {
        OnAzureCache() {
            super(Setup.AZURE_CACHE);
        }
    }

    @Nested
    class OnServerless extends Deployed {
        OnServerless() {
            super(Setup.SERVERLESS);
        }
    }

    @Nested
    class OnServerlessPortable extends Deployed {
        OnServerlessPortable() {
            super(Setup.SERVERLESS_PORTABLE);
        }
    }

    @Nested
    class OnPredixy extends Deployed {
        OnPredixy() {
            super(Setup.PREDIXY);
        }
    }

    @Nested
    class OnEnvoy extends Deployed {
        OnEnvoy() {
            super(Setup.ENVOY);
        }
    }

    @Nested
    class OnModulo4Portable extends Deployed {
        OnModulo4Portable() {
            super(Setup.MODULO_4_PORTABLE);
        }
    }

    @Nested
    class OnDragonflyToken extends Deployed {
        OnDragonflyToken() {
            super(Setup.DRAGONFLY_TOKEN);
        }
    }

    @Nested
    class OnDragonflyTimestamp extends Deployed {
        OnDragonflyTimestamp() {
            super(Setup.DRAGONFLY_TIMESTAMP);
        }
    }

    @Nested
    class OnKvrocks extends Deployed {
        OnKvrocks() {
            super(Setup.KVROCKS);
        }
    }

    @Nested
    class OnKvrocksPooledJedis extends Deployed {
        OnKvrocksPooledJedis() {
            super(Setup.KVROCKS_POOLED_JEDIS);
        }
    }

    @Nested
    class OnKvrocksRedisson extends Deployed {
        OnKvrocksRedisson() {
            super(Setup.KVROCKS_REDISSON);
        }
    }

    @Nested
    class OnRedisEnterprise extends Deployed {
        OnRedisEnterprise() {
            super(Setup.REDIS_ENTERPRISE);
        }
    }

    @Nested
    class OnTair extends Deployed {
        OnTair() {
            super(Setup.TAIR);
        }
    }
}

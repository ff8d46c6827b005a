package io.github.redislock.starter;

import static io.github.redislock.testkit.Conditions.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.annotation.CurrentLease;
import io.github.redislock.annotation.RedisLocked;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.springframework.boot.SpringBootVersion;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** The build also runs this with either client, and every optional library, off the class path, and beside Redisson's starter. */
class OneClientTest extends StarterTestBase {

    static class Service {
        @RedisLocked("k")
        public long token() {
            return CurrentLease.get().fencingToken();
        }

        @RedisLocked("k")
        public CompletableFuture<Long> tokenLater() {
            return CompletableFuture.completedFuture(CurrentLease.get().fencingToken());
        }
    }

    @Test
    void locksWithWhicheverClientIsThere() {
        assertThat(SpringBootVersion.getVersion()).isEqualTo(System.getProperty("expected.boot.version"));
        app.withBean(Service.class).run(context -> {
            assertThat(context.getBean(RedisConnectionFactory.class).getClass().getName())
                    .contains(System.getProperty("expected.factory", "org.springframework"));
            Service service = context.getBean(Service.class);
            assertThat(service.token()).isLessThan(service.tokenLater().join());
            eventually(() -> ((List<?>) server.call("PUBSUB", "CHANNELS")).size() == 1);
        });
    }
}

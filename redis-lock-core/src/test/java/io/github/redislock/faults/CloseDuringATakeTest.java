package io.github.redislock.faults;

import static io.github.redislock.testkit.Conditions.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.LockHandle;
import io.github.redislock.RedisLock;
import io.github.redislock.support.Disguise;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.Relay;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A caller that is turned away by a shutdown may already have won its key. */
class CloseDuringATakeTest {

    @AutoClose
    final Rig rig = new Rig();

    @ParameterizedTest
    @CsvSource({"TOKEN_LETTUCE, true", "TOKEN_JEDIS, true", "TOKEN_LETTUCE, false", "TOKEN_JEDIS, false"})
    void theKeyIsGivenBack(Stack stack, boolean portable) {
        RedisServer server = rig.server();
        Relay relay = rig.relay(server);
        Endpoint endpoint = Endpoint.at(relay.port());
        RedisLock lock = portable
                ? rig.lock(Disguise.WRAPPER, stack, endpoint, Rig.DEFAULTS)
                : rig.lock(stack, endpoint, Rig.DEFAULTS);
        relay.stallReplies();
        CompletableFuture<LockHandle> call = lock.mutex("k").acquireAsync(Rig.LONG);
        eventually(() -> server.call("EXISTS", "lock:k").equals(1L));

        CompletableFuture<Void> closed = CompletableFuture.runAsync(lock::close, task -> new Thread(task).start());
        eventually(call::isCompletedExceptionally);
        relay.heal();
        closed.join();

        assertThat(server.call("EXISTS", "lock:k")).isEqualTo(0L);
    }
}

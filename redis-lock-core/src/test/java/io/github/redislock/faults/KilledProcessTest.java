package io.github.redislock.faults;

import static io.github.redislock.testkit.Threads.inParallel;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.LockHandle;
import io.github.redislock.RedisLock;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.ChildJvm;
import io.github.redislock.testkit.RedisServer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Other JVMs that die without a word. */
@Isolated("starting a JVM takes both cores")
@Tag("thorough")
class KilledProcessTest {

    @AutoClose
    final Rig rig = new Rig();

    final RedisServer server = rig.server();

    /** Holds "held", and has twenty waiters for "awaited". */
    static final class Victim {
        public static void main(String[] arguments) throws Exception {
            ChildJvm.exitWithParent();
            RedisLock lock = new Rig().lock(Stack.valueOf(arguments[0]), Integer.parseInt(arguments[1]));
            lock.mutex("held").acquire(Rig.LONG);
            inParallel(20, thread -> lock.mutex("awaited").acquire(ofMinutes(5)));
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"TOKEN_LETTUCE", "TIMESTAMP_JEDIS"})
    void aDeadWaiterBlocksUnderTwoSecondsAndADeadHolderUnderALeaseAndOne(Stack stack) throws Exception {
        RedisLock first = rig.lock(stack, server.port());
        RedisLock survivor = rig.lock(stack, server.port());
        LockHandle awaited = first.mutex("awaited").acquire(Rig.LONG);
        ChildJvm victim = rig.own(
                new ChildJvm(List.of(Victim.class.getName(), stack.name(), "" + server.port()), System.out::println));
        Rig.awaitQueue(first, "awaited", 1);
        CompletableFuture<LockHandle> afterWaiters = survivor.mutex("awaited").acquireAsync(Rig.LONG);
        CompletableFuture<LockHandle> afterHolder = survivor.mutex("held").acquireAsync(Rig.LONG);
        Rig.awaitQueue(first, "awaited", 2);
        assertThat(afterHolder).isNotDone();

        victim.close();
        long killedAt = System.nanoTime();
        awaited.close();
        assertThat(afterWaiters).succeedsWithin(ofSeconds(2));
        afterHolder.join();
        assertThat(Rig.since(killedAt)).isLessThan(Rig.LEASE.plusSeconds(1));
    }
}

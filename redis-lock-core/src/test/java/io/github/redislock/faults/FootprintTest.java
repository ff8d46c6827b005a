package io.github.redislock.faults;

import static io.github.redislock.testkit.Conditions.eventually;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.redislock.LockHandle;
import io.github.redislock.LockLostException;
import io.github.redislock.LockSettings;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.RedisLock;
import io.github.redislock.support.Client;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.Relay;
import io.github.redislock.testkit.ServerGroup;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What locks cost in keys, connections, threads and round trips. */
@Isolated("counts the JVM's threads")
@Execution(ExecutionMode.SAME_THREAD)
class FootprintTest {

    @AutoClose
    final Rig rig = new Rig();

    final RedisServer server = rig.server();
    final Set<Thread> ofEarlierTests = Thread.getAllStackTraces().keySet();

    @ParameterizedTest
    @EnumSource
    void usedNamesLeaveOnlyExpiringCountersOneASlot(Stack stack) {
        RedisLock lock = lock(stack);
        for (int round = 0; round < 10; round++) {
            int first = round * 1000;
            IntStream.range(first, first + 1000)
                    .mapToObj(name -> (name % 2 == 0
                                    ? lock.mutex("{" + name % 100 + "}" + name)
                                    : lock.shared("{" + name % 100 + "}" + name))
                            .acquireAsync(Rig.LONG)
                            .thenCompose(LockHandle::closeAsync))
                    .toList()
                    .forEach(CompletableFuture::join);
        }
        assertThat(server.info("db0"))
                .startsWith("keys=103,expires=101,"); // A hundred slots, the warm-up's, the record and the list.
    }

    @ParameterizedTest
    @EnumSource
    void twoThousandWaitersOnTwoThousandKeysShareOneSubscription(Client client) {
        RedisLock holder = lock(Stack.token(client));
        RedisLock waiter = lock(Stack.token(client));
        List<LockHandle> held =
                acquireAll(holder).stream().map(CompletableFuture::join).toList();
        List<CompletableFuture<LockHandle>> waits = acquireAll(waiter);
        Rig.awaitQueue(holder, "1999", 1);
        assertThat(Rig.admin(waiter).waiters()).isEqualTo(2000);
        // Two each, and the one that asks. Now and then each opens a third for a moment, to check the address.
        eventually(ofSeconds(1), () -> server.info("connected_clients").equals("5"));
        assertThat(lockThreads()).hasSizeLessThan(40);
        assertThat(lockThreads())
                .filteredOn(name -> name.contains("EventLoop"))
                .hasSize(client == Client.LETTUCE ? 2 : 0);
        held.forEach(LockHandle::closeAsync);
        assertThat(waits).allMatch(wait -> wait.join().isHeld());
        assertThat(server.calls("subscribe")).isEqualTo(2);
    }

    @ParameterizedTest
    @EnumSource
    void aFreeLockCostsTwoRoundTripsAndReentryNoneAlsoWithAReplica(Stack stack) {
        RedisServer primary = rig.own(ServerGroup.replicated(1)).servers().get(0);
        Relay relay = rig.relay(primary);
        RedisLock lock = rig.lock(stack, Endpoint.at(relay.port()), Rig.DEFAULTS);
        AtomicInteger roundTrips = relay.count("lock:stock");

        lock.mutex("stock").run(Rig.LONG, outer -> lock.mutex("stock").run(Rig.LONG, inner -> {}));

        assertThat(roundTrips).hasValue(2);
        assertThat(primary.calls("wait")).isZero();
    }

    @ParameterizedTest
    @EnumSource
    void commandsThatAreDueTogetherShareRoundTrips(Client client) {
        RedisLock lock = lock(Stack.token(client));
        long before = server.scriptCalls();
        server.call("CLIENT", "PAUSE", 500);
        acquireAll(lock).forEach(CompletableFuture::join);
        assertThat(server.scriptCalls() - before).isLessThan(200);
    }

    @ParameterizedTest
    @EnumSource
    @Tag("thorough")
    void closingTellsHoldersFailsWaitersAndLeavesNoThreadOrConnection(Client client) throws Exception {
        RedisLock lock = lock(Stack.token(client));
        LockHandle holder = lock.mutex("k").acquire(Rig.LONG);
        CompletableFuture<LockHandle> waiter = lock.mutex("k").acquireAsync(Rig.LONG);
        assertThat(lockThreads()).isNotEmpty();
        lock.close();
        assertThatThrownBy(waiter::join).hasCauseInstanceOf(LockUnavailableException.class);
        assertThatThrownBy(holder::close).isInstanceOf(LockLostException.class);
        assertThatThrownBy(() -> lock.tryLock("other", "id", 1000)).isInstanceOf(LockUnavailableException.class);
        assertThatThrownBy(() -> lock.mutex("other").acquire(Rig.LONG)).isInstanceOf(LockUnavailableException.class);
        Awaitility.await().untilAsserted(() -> assertThat(lockThreads()).isEmpty());
        eventually(() -> server.info("connected_clients").equals("1"));
        assertThat(server.call("EXISTS", "lock:k")).isEqualTo(1L);
    }

    @ParameterizedTest
    @EnumSource
    @EnabledForJreRange(min = JRE.JAVA_21)
    void tenThousandVirtualThreads(Client client) throws Exception {
        List<RedisLock> locks = List.of(lock(Stack.token(client)), lock(Stack.token(client)));
        ExecutorService threads = (ExecutorService)
                Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        int[] counters = new int[10];
        CountDownLatch started = new CountDownLatch(10_000);
        List<Callable<Integer>> tasks = IntStream.range(0, 10_000)
                .<Callable<Integer>>mapToObj(number -> () -> {
                    started.countDown();
                    started.await();
                    return locks.get(number / 10 % 2).mutex("k" + number % 10).call(ofSeconds(60), lease -> {
                        int read = counters[number % 10];
                        LockSupport.parkNanos(1000); // Unmounts the virtual thread while it holds the lock.
                        counters[number % 10] = read + 1;
                        return read;
                    });
                })
                .toList();
        for (Future<Integer> task : threads.invokeAll(tasks)) {
            task.get();
        }
        assertThat(counters).containsOnly(1000);
    }

    private RedisLock lock(Stack stack) {
        return rig.lock(stack, Endpoint.at(server.port()), LockSettings.defaults());
    }

    private static List<CompletableFuture<LockHandle>> acquireAll(RedisLock lock) {
        return IntStream.range(0, 2000)
                .mapToObj(key -> lock.mutex("" + key).acquireAsync(Rig.LONG))
                .toList();
    }

    private List<String> lockThreads() {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> !ofEarlierTests.contains(thread))
                .map(Thread::getName)
                .filter(name -> name.startsWith("redis-lock-"))
                .toList();
    }

    /** Each node lists the others in an order of its own, which must not pass for a change. */
    @Test
    @Tag("thorough")
    void aClusterThatStaysTheSameIsAskedLessOftenThanHeartbeatsAreSent() {
        ServerGroup group = rig.own(ServerGroup.cluster(3, true));
        rig.lock(Stack.TOKEN_JEDIS, Endpoint.cluster(group), Rig.DEFAULTS);
        RedisServer node = group.servers().get(0);
        node.call("CONFIG", "RESETSTAT");

        eventually(() -> node.scriptCalls() >= 8);

        // Each heartbeat reads the list too.
        assertThat(node.calls("cluster|nodes")).isLessThan(2 * node.scriptCalls());
    }
}

package io.github.redislock.internal.transport.primary;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.redislock.internal.concurrent.LockThreads;
import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.transport.redis.Address;
import io.github.redislock.internal.transport.redis.Connection;
import io.github.redislock.internal.transport.redis.Driver;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.Consumer;
import java.util.function.Function;
import lombok.RequiredArgsConstructor;

/** Opens and examines connections. All of that blocks, so it also has the threads to do it on. */
@RequiredArgsConstructor
public final class Connector {

    final Scheduler scheduler;
    final Policy policy;
    private final Driver driver;
    final Function<Boolean, String> lockScript;
    final Warnings warnings;

    /** Each connection has one task at a time, which bounds the threads. */
    private final ExecutorService threads = new ThreadPoolExecutor(
            0,
            Integer.MAX_VALUE,
            10,
            SECONDS,
            new SynchronousQueue<>(),
            LockThreads.named("connect"),
            new ThreadPoolExecutor.DiscardPolicy());

    public void inBackground(Runnable task) {
        threads.execute(task);
    }

    public Connection connect(Address address) {
        return driver.connect(address);
    }

    public CompletableFuture<Void> subscribe(Address address, byte[] channel, Consumer<byte[]> onMessage) {
        return driver.subscribe(address, channel, onMessage);
    }

    /** Tells whether a new connection to an address reaches the same server as this one. Throws if it reaches none. */
    public boolean leadsTo(Address address, PrimaryConnection primary) {
        try (Connection connection = connect(address)) {
            return handshake(connection).reaches(primary);
        } catch (Identity.ReplicaException replica) {
            return false;
        }
    }

    /** Tells whether another primary than this one answers at an address. */
    public boolean leadsToRival(Address address, PrimaryConnection primary) {
        try (Connection connection = connect(address)) {
            return !handshake(connection).reaches(primary);
        } catch (RuntimeException replicaOrDown) {
            return false;
        }
    }

    /** Interrupts its threads, because a Lettuce connect never returns once its event loop has stopped. */
    public void stop() {
        threads.shutdownNow();
    }

    Handshake handshake(Connection connection) {
        return new Handshake(scheduler, policy, connection);
    }
}

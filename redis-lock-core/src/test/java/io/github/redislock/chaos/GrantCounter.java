package io.github.redislock.chaos;

import static io.github.redislock.testkit.Threads.inThread;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.redislock.testkit.RedisServer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisPubSub;
import redis.clients.jedis.exceptions.JedisException;

/**
 * Counts grants by message, less those that it misses during faults. It listens on a replica, which hears every message:
 * on a primary it would count as a subscriber, and make a dead waiter seem alive.
 */
final class GrantCounter implements AutoCloseable {

    private final AtomicLong grants = new AtomicLong();
    private final CompletableFuture<?> listening;
    private volatile boolean closed;

    GrantCounter(List<RedisServer> servers) {
        listening = inThread(() -> {
            for (int turn = 0; !closed; turn++) {
                listenWhileReplica(servers.get(turn % servers.size()));
            }
            return true;
        });
    }

    long grants() {
        return grants.get();
    }

    @Override
    public void close() {
        closed = true;
        listening.join();
    }

    private void listenWhileReplica(RedisServer server) {
        LockSupport.parkNanos(MILLISECONDS.toNanos(20));
        try (Jedis asker = new Jedis(RedisServer.HOST, server.port());
                Jedis subscriber = new Jedis(RedisServer.HOST, server.port())) {
            if (isReplica(asker)) {
                CompletableFuture<?> subscription = inThread(() -> count(subscriber));
                while (!closed && !subscription.isDone() && isReplica(asker)) {
                    LockSupport.parkNanos(MILLISECONDS.toNanos(100));
                }
            }
        } catch (JedisException down) {
            // The next server may do.
        }
    }

    private static boolean isReplica(Jedis server) {
        return server.info("replication").contains("role:slave");
    }

    private boolean count(Jedis subscriber) {
        subscriber.psubscribe(
                new JedisPubSub() {
                    @Override
                    public void onPMessage(String pattern, String channel, String message) {
                        grants.addAndGet(message.startsWith("g") ? 1 : 0);
                    }
                },
                "*wake:*");
        return true;
    }
}

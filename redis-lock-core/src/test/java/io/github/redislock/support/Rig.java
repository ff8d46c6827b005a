package io.github.redislock.support;

import static io.github.redislock.testkit.Conditions.eventually;
import static java.time.Duration.ofSeconds;

import io.github.redislock.Lease;
import io.github.redislock.LockAdmin;
import io.github.redislock.LockSettings;
import io.github.redislock.RedisLock;
import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.Relay;
import java.time.Duration;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedDeque;
import org.springframework.context.Lifecycle;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;

/** Makes what a test needs, and closes it all in reverse. Each lock stands for another process. */
public final class Rig implements AutoCloseable {

    public static final Duration LEASE = ofSeconds(2);
    public static final Duration TIMEOUT = ofSeconds(1);
    public static final Duration LONG = ofSeconds(30);

    /** Short enough for a test to outlive a lease. */
    public static final LockSettings QUICK =
            LockSettings.defaults().withLease(LEASE).withCommandTimeout(TIMEOUT);

    private final Deque<AutoCloseable> resources = new ConcurrentLinkedDeque<>();

    public <T extends AutoCloseable> T own(T resource) {
        resources.push(resource);
        return resource;
    }

    public RedisServer server(String... settings) {
        return own(RedisServer.start(settings));
    }

    public Relay relay(RedisServer server) {
        return own(new Relay(server.port()));
    }

    public StringRedisTemplate template(Client client, Endpoint endpoint) {
        RedisConnectionFactory factory = client.connect(endpoint);
        resources.push(((Lifecycle) factory)::stop);
        return new StringRedisTemplate(factory);
    }

    public RedisLock lock(Stack stack, int port) {
        return lock(stack, Endpoint.at(port), QUICK);
    }

    /** Returns once the lock has served a call, so that a fault injected next hits an open connection. */
    public RedisLock lock(Stack stack, Endpoint endpoint, LockSettings settings) {
        RedisLock lock = own(stack.lock(template(stack.client, endpoint), settings));
        lock.mutex("warm-up").run(LONG, lease -> {});
        return lock;
    }

    public static LockAdmin admin(RedisLock lock) {
        return (LockAdmin) lock;
    }

    /** Waits until this many processes are in the key's queue in Redis. */
    public static void awaitQueue(RedisLock lock, String key, int processes) {
        eventually(() -> admin(lock).describe(key).orElseThrow().waiting().size() == processes);
    }

    public static CompletableFuture<Long> lossOf(Lease lease) {
        CompletableFuture<Long> toldAt = new CompletableFuture<>();
        lease.onLost(() -> toldAt.complete(System.nanoTime()));
        return toldAt;
    }

    public static Duration since(long nanos) {
        return Duration.ofNanos(System.nanoTime() - nanos);
    }

    @Override
    public void close() throws Exception {
        while (!resources.isEmpty()) {
            resources.pop().close();
        }
    }
}

package io.github.redislock.support;

import static io.github.redislock.testkit.Conditions.eventually;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import io.github.redislock.Lease;
import io.github.redislock.LockAdmin;
import io.github.redislock.LockSettings;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.RedisLock;
import io.github.redislock.testkit.RedisProxy;
import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.Relay;
import java.time.Duration;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.CopyOnWriteArrayList;
import org.slf4j.LoggerFactory;
import org.springframework.context.Lifecycle;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;

/** Makes what a test needs, and closes it all in reverse. Each lock stands for another process. */
public final class Rig implements AutoCloseable {

    public static final Duration LEASE = ofSeconds(2);
    public static final Duration TIMEOUT = ofSeconds(1);
    public static final Duration LONG = ofSeconds(30);

    /** Short enough for a test to outlive a lease, and for a server that the test has started. */
    public static final LockSettings QUICK =
            LockSettings.defaults().withLease(LEASE).withCommandTimeout(TIMEOUT).withAssumeNewRedis(true);

    /** The default settings, for a server that the test has started. */
    public static final LockSettings DEFAULTS = LockSettings.defaults().withAssumeNewRedis(true);

    /** With a grace that outlasts every wait, so that a recovery which ends at all has ended by roll call. */
    public static final LockSettings ENDLESS_GRACE = DEFAULTS.withRestartGrace(ofMinutes(10));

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

    public RedisProxy proxy(RedisServer... servers) {
        return own(new RedisProxy(servers));
    }

    public StringRedisTemplate template(Client client, Endpoint endpoint) {
        RedisConnectionFactory factory = client.connect(endpoint);
        resources.push(((Lifecycle) factory)::stop);
        return new StringRedisTemplate(factory);
    }

    public RedisLock lock(Stack stack, int port) {
        return lock(stack, Endpoint.at(port), QUICK);
    }

    /** Returns a process that has just started, and has taken no lock yet. */
    public RedisLock newcomer(Stack stack, Endpoint endpoint, LockSettings settings) {
        return own(stack.lock(template(stack.client, endpoint), settings));
    }

    /** Returns once the lock has served a call, so that a fault injected next hits an open connection. */
    public RedisLock lock(Stack stack, Endpoint endpoint, LockSettings settings) {
        RedisLock lock = newcomer(stack, endpoint, settings.withAssumeNewRedis(true));
        lock.mutex("warm-up").run(LONG, lease -> {});
        return lock;
    }

    /** Does the same through a factory that gets the portable transport. */
    public RedisLock lock(Disguise disguise, Stack stack, Endpoint endpoint, LockSettings settings) {
        RedisLock lock =
                own(stack.lock(disguise.template(this, stack.client, endpoint), settings.withAssumeNewRedis(true)));
        lock.mutex("warm-up").run(LONG, lease -> {});
        return lock;
    }

    /** Collects what the library logs from now on. Other tests may be logging too. */
    @SuppressWarnings("LockOnNonEnclosingClassLiteral") // It is the monitor under which SLF4J starts.
    public List<ILoggingEvent> log() {
        ListAppender<ILoggingEvent> log = new ListAppender<>();
        log.list = new CopyOnWriteArrayList<>();
        log.start();
        Logger logger;
        synchronized (LoggerFactory.class) { // While another thread initialises it, it gives out stand-ins.
            logger = (Logger) LoggerFactory.getLogger("io.github.redislock");
        }
        logger.addAppender(log);
        own(() -> logger.detachAppender(log));
        return log.list;
    }

    /** Tries for a key once. It is not taken if it is busy, or if locks are unavailable. */
    public static boolean takes(RedisLock lock, String key) {
        try {
            return lock.tryLock(key, "rival", 1000);
        } catch (LockUnavailableException recovering) {
            return false;
        }
    }

    public static LockAdmin admin(RedisLock lock) {
        return lock.admin();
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

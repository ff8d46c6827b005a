package io.github.redislock.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.redislock.LockSettings;
import io.github.redislock.engine.LockThreads;
import io.github.redislock.engine.Scheduler;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import lombok.extern.slf4j.Slf4j;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.data.redis.core.script.DigestUtils;

/** What all connections of one {@link RedisGateway} share. */
@Slf4j
final class Environment {

    final LockSettings settings;
    final Driver driver;
    final Scheduler scheduler;
    final RedisGateway.Events events;
    final byte[] script;
    final byte[] scriptDigest;

    /** For blocking set-up. Each connection has one such task at a time, which bounds the threads. */
    final ExecutorService connector = new ThreadPoolExecutor(
            0,
            Integer.MAX_VALUE,
            10,
            SECONDS,
            new SynchronousQueue<>(),
            LockThreads.named("connect"),
            new ThreadPoolExecutor.DiscardPolicy());

    private final Set<String> warnings = ConcurrentHashMap.newKeySet();

    Environment(LockSettings settings, Driver driver, Scheduler scheduler, RedisGateway.Events events, String script) {
        this.settings = settings;
        this.driver = driver;
        this.scheduler = scheduler;
        this.events = events;
        this.script = script.getBytes(UTF_8);
        this.scriptDigest = DigestUtils.sha1DigestAsHex(script).getBytes(UTF_8);
    }

    long now() {
        return scheduler.now();
    }

    void after(long nanos, Runnable task) {
        scheduler.at(now() + nanos, task);
    }

    /** How often each server and Sentinel is asked how it stands: a twentieth of the lease, from 100 to 500 ms. */
    static long heartbeatNanos(LockSettings settings) {
        return MILLISECONDS.toNanos(Math.max(100, Math.min(500, settings.lease().toMillis() / 20)));
    }

    void warnOnce(String message) {
        if (warnings.add(message)) {
            log.warn(message);
        }
    }

    /** Returns the innermost message, which is the one that names the cause. */
    static String reason(Throwable failure) {
        Throwable root = NestedExceptionUtils.getMostSpecificCause(failure);
        Throwable telling = root.getMessage() == null ? failure : root;
        return String.valueOf(telling.getMessage());
    }
}

package io.github.redislock.internal.transport;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.redislock.LockSettings;
import io.github.redislock.internal.concurrent.LockThreads;
import io.github.redislock.internal.concurrent.Periods;
import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.trust.Timing;
import java.net.ConnectException;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.Function;
import java.util.stream.Stream;
import lombok.extern.slf4j.Slf4j;
import org.springframework.core.NestedExceptionUtils;

/** What all connections of one {@link RedisGateway} share. */
@Slf4j
final class Environment {

    static final long RETRY_NANOS = MILLISECONDS.toNanos(20);

    final LockSettings settings;
    final Driver driver;
    final Scheduler scheduler;
    final Transport.Events events;
    final Function<Boolean, String> lockScript;
    final KeyNames names;
    final Timing timing;
    final long answerNanos;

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

    Environment(
            LockSettings settings,
            Driver driver,
            Scheduler scheduler,
            Transport.Events events,
            Function<Boolean, String> lockScript) {
        this.settings = settings;
        this.driver = driver;
        this.scheduler = scheduler;
        this.events = events;
        this.lockScript = lockScript;
        this.names = new KeyNames(settings.keyPrefix());
        this.timing =
                Timing.of(settings.lease().toMillis(), Periods.grace(settings).toMillis());
        this.answerNanos = Periods.answerNanos(settings);
    }

    long now() {
        return scheduler.now();
    }

    void after(long nanos, Runnable task) {
        scheduler.at(now() + nanos, task);
    }

    /** How many replicas the application demands, whatever the trust would settle for. */
    int minimumAcks() {
        return Objects.requireNonNullElse(settings.replicaAcks(), 0);
    }

    /** A third of the timeout, so that the batch behind one that waits can wait as long and still answer in time. */
    long replicaWaitMillis() {
        return settings.commandTimeout().toMillis() / 3;
    }

    /** Without that time, it should fail while the reason is known, and not in a bare timeout. */
    boolean hasTimeToRetry(Operation operation) {
        return now() + RETRY_NANOS + MILLISECONDS.toNanos(replicaWaitMillis()) < operation.deadline;
    }

    boolean deniesWait(Reply wait) {
        if (wait.denied()) {
            warnOnce("Redis denies WAIT, so replicas do not confirm locks, and every failover pauses them. "
                    + "Grant +wait to avoid that");
        }
        return wait.denied();
    }

    void warnOnce(String message) {
        if (warnings.add(message)) {
            log.warn(message);
        }
    }

    /** Tells whether nothing was listening, as opposed to nothing answering. Jedis reports that as suppressed. */
    static boolean isConnectionRefused(Throwable failure) {
        Throwable root = NestedExceptionUtils.getMostSpecificCause(failure);
        return Stream.concat(Stream.of(root), Stream.of(root.getSuppressed()))
                .anyMatch(cause ->
                        cause instanceof ConnectException && reason(cause).contains("refused"));
    }

    /** Returns the innermost message, which is the one that names the cause. */
    static String reason(Throwable failure) {
        Throwable root = NestedExceptionUtils.getMostSpecificCause(failure);
        Throwable telling = root.getMessage() == null ? failure : root;
        return String.valueOf(telling.getMessage());
    }
}

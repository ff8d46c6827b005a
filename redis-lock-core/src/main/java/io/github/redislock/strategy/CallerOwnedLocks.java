package io.github.redislock.strategy;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.redislock.LockUnavailableException;
import io.github.redislock.engine.Arguments;
import io.github.redislock.engine.Cleanups;
import io.github.redislock.engine.Futures;
import io.github.redislock.engine.Listeners;
import io.github.redislock.engine.Scheduler;
import io.github.redislock.engine.Terms;
import io.github.redislock.strategy.Protocol.Step;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;

/** The four calls in which the caller names the owner. They keep nothing in this process. */
@Slf4j
@RequiredArgsConstructor
final class CallerOwnedLocks {

    /** Their expiry is not remembered, so the retries need a limit of their own. */
    private static final long RETRY_NANOS = Duration.ofMinutes(5).toNanos();

    private final Protocol protocol;
    private final LockScript script;
    private final Identity identity;
    private final Cleanups cleanups;
    private final Listeners listeners;
    private final Scheduler scheduler;
    private final Clock clock;

    boolean tryLock(String key, String requestId, long expireMillis) {
        return take(
                Arguments.text("key", key),
                Arguments.text("requestId", requestId),
                Arguments.expireMillis(expireMillis),
                "");
    }

    boolean releaseLock(String key, String requestId) {
        return release(Arguments.text("key", key), Arguments.text("requestId", requestId));
    }

    boolean lock(String key, String value) {
        Arguments.text("key", key);
        long millis = Arguments.deadline(value) - clock.millis();
        return millis > 0 && take(key, value, millis, value);
    }

    void unlock(String key, String value) {
        Arguments.text("key", key);
        Arguments.deadline(value);
        try {
            if (!release(key, value)) {
                log.warn("Lock '{}' was not held with deadline {}: it had expired, or was never taken", key, value);
            }
        } catch (LockUnavailableException e) {
            log.warn("Lock '{}' will be released in the background: {}", key, e.getMessage());
        }
    }

    private boolean take(String key, String owner, long millis, String deadline) {
        // The caller's id may be in use already, so only this tells our own re-sent request from a second one.
        String attempt = identity.newOwner();
        long expiryNanos = Math.min(RETRY_NANOS, MILLISECONDS.toNanos(millis));
        Runnable withdraw =
                () -> cleanups.send(expiryNanos, () -> script.release(Step.RELEASE, key, owner, attempt, 0));
        long expiresAt = scheduler.now() + MILLISECONDS.toNanos(Math.min(millis, Integer.MAX_VALUE));
        Function<List<?>, Boolean> inTime = results -> {
            if (LockScript.succeeded(results) && scheduler.now() >= expiresAt) {
                withdraw.run();
                throw new LockUnavailableException("Redis granted lock '" + key + "' only after it had expired");
            }
            return LockScript.succeeded(results);
        };
        // No queue entry and no fencing token: these calls neither wait nor return one.
        Object[] arguments = {owner, millis, "", 0, 0, attempt, deadline};
        return Futures.join(listeners.observe(
                Terms.UNNAMED, () -> script.take(protocol.take(), key, withdraw, inTime, arguments), taken -> taken));
    }

    private boolean release(String key, String owner) {
        long askedAt = scheduler.now();
        AtomicBoolean retry = new AtomicBoolean();
        return Futures.join(cleanups.send(RETRY_NANOS, () -> {
            long ageMicros = retry.getAndSet(true) ? NANOSECONDS.toMicros(scheduler.now() - askedAt) : 0;
            return script.release(Step.RELEASE, key, owner, "", ageMicros);
        }));
    }
}

package io.github.redislock.internal.script;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.redislock.LockUnavailableException;
import io.github.redislock.internal.engine.Arguments;
import io.github.redislock.internal.engine.Futures;
import io.github.redislock.internal.engine.Listeners;
import io.github.redislock.internal.engine.LockOptions;
import io.github.redislock.internal.engine.ReleaseRetrier;
import io.github.redislock.internal.engine.Scheduler;
import io.github.redislock.internal.engine.UnattendedLeases;
import io.github.redislock.internal.script.Protocol.Step;
import io.github.redislock.internal.transport.Operation;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;

/** The four calls in which the caller names the owner. Any process that knows the id can release. */
@Slf4j
@RequiredArgsConstructor
final class CallerOwnedLocks {

    /** The expiry of a lock that another process took is not known, so the retries need a limit of their own. */
    private static final long RETRY_NANOS = Duration.ofMinutes(5).toNanos();

    /** A deadline can be centuries away, which nanoseconds cannot count. */
    private static final long MAX_EXPIRY_MILLIS = Duration.ofDays(3650).toMillis();

    private record Name(String key, String owner) {}

    private final Protocol protocol;
    private final LockScript script;
    private final Identity identity;
    private final ReleaseRetrier releases;
    private final UnattendedLeases unattended;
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
        long expiryNanos = MILLISECONDS.toNanos(Math.min(millis, MAX_EXPIRY_MILLIS));
        long expiresAt = scheduler.now() + expiryNanos;
        Runnable withdraw = () -> releases.send(new ReleaseRetrier.Release(
                attempt,
                scheduler.now() + Math.min(RETRY_NANOS, expiryNanos),
                true,
                () -> script.release(key, releaseOf(key, owner, attempt))));
        Function<List<?>, Boolean> inTime = results -> {
            if (LockScript.succeeded(results) && scheduler.now() >= expiresAt) {
                withdraw.run();
                throw new LockUnavailableException("Redis granted lock '" + key + "' only after it had expired");
            } else if (LockScript.succeeded(results)) {
                remember(key, owner, attempt, scheduler.now() + expiryNanos, deadline);
            }
            return LockScript.succeeded(results);
        };
        // No queue entry and no fencing token: these calls neither wait nor return one.
        Object[] arguments = {owner, millis, "", 0, 0, attempt, deadline};
        return listeners.observe(
                LockOptions.UNNAMED,
                () -> Futures.join(script.take(protocol.take(), key, withdraw, inTime, arguments)),
                taken -> taken);
    }

    private void remember(String key, String owner, String attempt, long endsAt, String deadline) {
        unattended.remember(key, owner, attempt, endsAt, scheduler.now(), confirmedAt -> {
            Object[] arguments = {owner, new Operation.MillisUntil(endsAt), attempt, deadline};
            return script.extend(
                    key,
                    script.operation(protocol.extendNamed(), Operation.Promise.RENEWAL, key, arguments)
                            .confirmedAt(confirmedAt)
                            .lapsingAt(Long.MAX_VALUE, false));
        });
    }

    private boolean release(String key, String owner) {
        long askedAt = scheduler.now();
        UnattendedLeases.Entry ours = unattended.forget(key, owner);
        Supplier<CompletableFuture<Boolean>> command = () -> {
            Object[] arguments = {
                owner, new Operation.MicrosSince(askedAt), ours == null ? "" : ours.attempt, identity.channelPrefix
            };
            Operation release = script.operation(Step.RELEASE_NAMED, Operation.Promise.NONE, key, arguments);
            return script.release(
                    key,
                    ours == null
                            ? release.confirmedAt(0)
                            : release.confirmedAt(ours.confirmedAt)
                                    .repeatedAs(() -> releaseOf(key, owner, ours.attempt)));
        };
        return Futures.join(releases.send(
                new ReleaseRetrier.Release(new Name(key, owner), askedAt + RETRY_NANOS, ours != null, command)));
    }

    /** Releases one particular taking of the lock, and no later one with the same id. */
    private Operation releaseOf(String key, String owner, String attempt) {
        return script.operation(Step.RELEASE, Operation.Promise.NONE, key, owner, attempt)
                .repeatedAs(() -> releaseOf(key, owner, attempt));
    }
}

package io.github.redislock.internal.engine;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.redislock.Limits;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.internal.concurrent.Futures;
import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.store.AcquireResult;
import io.github.redislock.internal.store.InDoubtException;
import io.github.redislock.internal.store.LeaseId;
import io.github.redislock.internal.store.LockStore;
import io.github.redislock.internal.store.Mode;
import io.github.redislock.internal.store.NamedLease;
import io.github.redislock.internal.store.NamedRelease;
import io.github.redislock.internal.store.Ownership;
import io.github.redislock.internal.store.ProcessIdentity;
import java.time.Clock;
import java.time.Duration;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;

/** The four calls in which the caller names the owner. Any process that knows the id can release. */
@Slf4j
@RequiredArgsConstructor
final class NamedLocks {

    /** The expiry of a lock that another process took is not known, so the retries need a limit of their own. */
    private static final long RETRY_NANOS = Duration.ofMinutes(5).toNanos();

    /** A deadline can be centuries away, which nanoseconds cannot count. */
    private static final long MAX_EXPIRY_MILLIS = Duration.ofDays(3650).toMillis();

    private record Name(String key, String owner) {}

    private final LockStore store;
    private final ProcessIdentity process;
    private final ReleaseRetrier releases;
    private final UnattendedLeases unattended;
    private final Callbacks callbacks;
    private final Scheduler scheduler;
    private final Clock clock;

    boolean tryLock(String key, String requestId, long expireMillis) {
        return take(
                Limits.text("key", key), Limits.text("requestId", requestId), Limits.expireMillis(expireMillis), "");
    }

    boolean releaseLock(String key, String requestId) {
        return release(Limits.text("key", key), Limits.text("requestId", requestId));
    }

    boolean lock(String key, String value) {
        Limits.text("key", key);
        long millis = Limits.deadline(value) - clock.millis();
        return millis > 0 && take(key, value, millis, value);
    }

    void unlock(String key, String value) {
        Limits.text("key", key);
        Limits.deadline(value);
        try {
            if (!release(key, value)) {
                log.warn("Lock '{}' was not held with deadline {}: it had expired, or was never taken", key, value);
            }
        } catch (LockUnavailableException e) {
            log.warn("Lock '{}' will be released in the background: {}", key, e.getMessage());
        }
    }

    private boolean take(String key, String owner, long millis, String deadline) {
        NamedLease lease = new NamedLease(key, owner, process.newOwner(), deadline);
        long expiryNanos = MILLISECONDS.toNanos(Math.min(millis, MAX_EXPIRY_MILLIS));
        long expiresAt = scheduler.now() + expiryNanos;
        boolean granted = callbacks.observe(
                LockOptions.UNNAMED,
                () -> Futures.join(store.takeNamed(lease, millis).handle((result, failure) -> {
                    if (result instanceof AcquireResult.Granted && scheduler.now() >= expiresAt) {
                        withdraw(lease, expiryNanos);
                        throw new LockUnavailableException(
                                "Redis granted lock '" + key + "' only after it had expired");
                    } else if (result instanceof AcquireResult.Granted) {
                        remember(lease, scheduler.now() + expiryNanos);
                    } else if (failure != null) {
                        if (Futures.cause(failure) instanceof InDoubtException) {
                            withdraw(lease, expiryNanos);
                        }
                        throw Failures.of(key, Futures.cause(failure));
                    }
                    return result instanceof AcquireResult.Granted;
                })),
                taken -> taken);
        if (granted) {
            callbacks.data.lockAcquired();
        }
        return granted;
    }

    private void withdraw(NamedLease lease, long expiryNanos) {
        long until = scheduler.now() + Math.min(RETRY_NANOS, expiryNanos);
        releases.send(new ReleaseRetrier.Release(lease.attempt(), until, true, () -> store.withdrawNamed(lease)));
    }

    private void remember(NamedLease lease, long endsAt) {
        unattended.remember(lease.owner(), new LeaseId(lease.key(), Mode.MUTEX, lease.attempt()), lease, endsAt);
    }

    private boolean release(String key, String owner) {
        long askedAt = scheduler.now();
        NamedLease ours = unattended.forget(key, owner);
        NamedRelease request = new NamedRelease(key, owner, askedAt, ours);
        return Futures.join(releases.send(new ReleaseRetrier.Release(
                        new Name(key, owner), askedAt + RETRY_NANOS, ours != null, () -> store.releaseNamed(request)))
                .handle((ownership, failure) -> {
                    if (failure != null) {
                        throw Failures.of(key, Futures.cause(failure));
                    }
                    return ownership == Ownership.OURS;
                }));
    }
}

package io.github.redislock.internal.engine.named;

import io.github.redislock.Limits;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.internal.concurrent.Futures;
import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.engine.callback.Callbacks;
import io.github.redislock.internal.engine.lease.Failures;
import io.github.redislock.internal.engine.lease.Leases;
import io.github.redislock.internal.engine.lease.LockOptions;
import io.github.redislock.internal.engine.lease.ReleaseRetrier;
import io.github.redislock.internal.store.AcquireResult;
import io.github.redislock.internal.store.LeaseId;
import io.github.redislock.internal.store.LockStore;
import io.github.redislock.internal.store.Mode;
import io.github.redislock.internal.store.NamedRelease;
import io.github.redislock.internal.store.Ownership;
import io.github.redislock.internal.store.ProcessIdentity;
import io.github.redislock.internal.store.Take;
import java.time.Clock;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;

/** The calls in which the caller names the owner. Any process that knows the id can release or extend. */
@Slf4j
@RequiredArgsConstructor
public final class NamedLocks {

    private record Name(String key, String requestId) {}

    private final LockStore store;
    private final ProcessIdentity process;
    private final ReleaseRetrier releases;
    private final Leases leases;
    private final Callbacks callbacks;
    private final Scheduler scheduler;
    private final Clock clock;

    public boolean tryLock(String key, String requestId, long expireMillis) {
        return take(
                Limits.text("key", key), Limits.text("requestId", requestId), Limits.expireMillis(expireMillis), "");
    }

    public boolean releaseLock(String key, String requestId) {
        return release(Limits.text("key", key), Limits.text("requestId", requestId));
    }

    public boolean extendLock(String key, String requestId, long expireMillis) {
        LeaseId successor = newLease(Limits.text("key", key), Limits.text("requestId", requestId), "");
        return await(key, store.extendNamed(successor, Limits.expireMillis(expireMillis))) == Ownership.OURS;
    }

    public Optional<String> holderOf(String key) {
        return await(key, store.holderOf(Limits.text("key", key)));
    }

    public boolean lock(String key, String value) {
        Limits.text("key", key);
        long millis = Limits.deadline(value) - clock.millis();
        return millis > 0 && take(key, value, millis, value);
    }

    public void unlock(String key, String value) {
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

    private boolean take(String key, String requestId, long millis, String deadline) {
        LeaseId lease = newLease(key, requestId, deadline);
        Take request = Take.named(lease, millis);
        long expiresAt = scheduler.now() + Limits.nanos("expiry", Duration.ofMillis(millis));
        boolean granted = callbacks.observe(
                LockOptions.UNNAMED,
                () -> Futures.join(leases.take(request, (result, failure) -> {
                    if (failure != null) {
                        throw Failures.of(key, Futures.cause(failure));
                    } else if (result instanceof AcquireResult.Granted && scheduler.now() >= expiresAt) {
                        leases.withdraw(request, lease);
                        throw new LockUnavailableException(
                                "Redis granted lock '" + key + "' only after it had expired");
                    }
                    return result instanceof AcquireResult.Granted;
                })),
                taken -> taken);
        if (granted) {
            callbacks.data.lockAcquired();
        }
        return granted;
    }

    private boolean release(String key, String requestId) {
        long askedAt = scheduler.now();
        LeaseId ours = store.findNamed(key, requestId);
        AtomicBoolean sent = new AtomicBoolean();
        ReleaseRetrier.Release release = new ReleaseRetrier.Release(
                new Name(key, requestId),
                askedAt + NamedRelease.RETRY_NANOS,
                ours != null,
                () -> store.releaseNamed(new NamedRelease(key, requestId, askedAt, sent.getAndSet(true), ours)));
        return await(key, releases.send(release)) == Ownership.OURS;
    }

    private LeaseId newLease(String key, String requestId, String deadline) {
        return new LeaseId(key, Mode.MUTEX, process.newOwner(), new LeaseId.Name(requestId, deadline));
    }

    private static <T> T await(String key, CompletableFuture<T> answer) {
        return Futures.join(answer.exceptionally(failure -> {
            throw Failures.of(key, Futures.cause(failure));
        }));
    }
}

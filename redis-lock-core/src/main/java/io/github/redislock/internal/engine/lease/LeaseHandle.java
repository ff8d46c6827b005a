package io.github.redislock.internal.engine.lease;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.github.redislock.Limits;
import io.github.redislock.LockHandle;
import io.github.redislock.LockLostException;
import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.engine.callback.Callbacks;
import io.github.redislock.internal.store.LeaseId;
import io.github.redislock.internal.store.Mode;
import io.github.redislock.internal.store.Ownership;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;

/** One caller's lease on one key. It is held, then perhaps lost, then closed; it never goes back. */
@Slf4j
public final class LeaseHandle implements LockHandle, RenewingLease.Holder {

    /** Takes a lease back from its holder, who may leave it to expire after {@code lingerNanos}. */
    public interface Returns {

        CompletableFuture<Ownership> finish(RenewingLease lease, long lingerNanos);
    }

    private final RenewingLease lease;
    private final Returns returns;
    private final Scheduler scheduler;
    private final Callbacks callbacks;
    private final long token;
    private final long askedAt;

    @GuardedBy("this")
    private LockOptions options;

    @GuardedBy("this")
    private long since;

    @GuardedBy("this")
    private long unreportedNanos = -1;

    @GuardedBy("this")
    private boolean closed;

    @GuardedBy("this")
    private boolean failed;

    @GuardedBy("this")
    private @Nullable Thread onlyCloser;

    @GuardedBy("this")
    private @Nullable String lossReason;

    @GuardedBy("this")
    private @Nullable List<Runnable> lossCallbacks;

    public LeaseHandle(
            RenewingLease lease,
            Returns returns,
            Scheduler scheduler,
            Callbacks callbacks,
            LockOptions options,
            long askedAt,
            long token) {
        this.lease = lease;
        this.returns = returns;
        this.scheduler = scheduler;
        this.callbacks = callbacks;
        this.options = options;
        this.askedAt = askedAt;
        this.token = token;
        this.since = scheduler.now();
    }

    @Override
    public String key() {
        return lease.key;
    }

    @Override
    public long fencingToken() {
        return token;
    }

    @Override
    public boolean isHeld() {
        noticeLoss();
        synchronized (this) {
            return !closed && lossReason == null;
        }
    }

    @Override
    public void ensureHeld() {
        if (!isHeld()) {
            throw lost();
        }
    }

    @Override
    public void onLost(Runnable callback) {
        Limits.present("callback", callback);
        synchronized (this) {
            if (lossReason == null) {
                if (lossCallbacks == null) {
                    lossCallbacks = new ArrayList<>(1);
                }
                lossCallbacks.add(callback);
                return;
            }
        }
        callbacks.noticeOfLoss(callback);
    }

    @Override
    public void extend(Duration lease) {
        HandleGroup.extend(List.of(this), lease);
    }

    /** The future completes, or fails, when the store has answered. It does not say whether the lease held. */
    CompletableFuture<Void> extendAsync(long nanos) {
        if (options().renewing()) {
            throw new IllegalStateException(
                    "Lock '" + key() + "' renews itself. Only a lease from expiringAfter can be extended");
        }
        ensureHeld();
        return lease.fix(nanos);
    }

    /** Goes on as a reader. A minimum hold is a promise about the mutex, so a lease that has one stays as it is. */
    public CompletableFuture<Void> downgrade() {
        synchronized (this) {
            if (!options.mode().isMutex() || options.minHoldNanos() > 0) {
                return CompletableFuture.completedFuture(null);
            }
            options = options.withMode(Mode.SHARED);
        }
        // Without an answer the key only stays a mutex for longer.
        return lease.downgrade().exceptionally(unanswered -> null);
    }

    public LeaseId id() {
        return lease.id();
    }

    @Override
    public void close() {
        HandleGroup.close(List.of(this));
    }

    @Override
    public CompletableFuture<Void> closeAsync() {
        return release().whenCompleteAsync((done, failure) -> reportRelease(), callbacks.completions());
    }

    /** Closes, and completes on whichever thread has the answer. It fails if the lease was lost. */
    public CompletableFuture<Void> release() {
        return release(minHoldNanos());
    }

    /** Gives back a lease that never reached its caller. */
    public CompletableFuture<Void> abandon() {
        return release(0);
    }

    /** Starts the caller's options on a lease that was kept renewed while other keys were awaited. */
    public void begin(LockOptions callers) {
        synchronized (this) {
            options = callers;
            since = scheduler.now();
        }
        lease.assign(this, callers);
        if (!callers.renewing()) {
            lease.fix(callers.leaseNanos());
        }
    }

    /** The work for which it was taken has failed. */
    public synchronized void workFailed() {
        failed = options.releasesOnFailure();
    }

    /** Tells whether work that re-enters it now is another attempt at what has failed, as in one transaction. If so, that counts instead. */
    public synchronized boolean triedAgain() {
        boolean had = failed;
        failed = false;
        return had;
    }

    /** Says that only this thread can release it. */
    public synchronized void belongsTo(Thread thread) {
        onlyCloser = thread;
    }

    @Override
    public boolean releaseIfOrphaned() {
        Thread thread;
        synchronized (this) {
            thread = onlyCloser;
        }
        if (thread == null || thread.isAlive()) {
            return false;
        }
        callbacks.noticeOfLoss(() -> log.warn(
                "Thread '{}' ended without unlocking '{}', so the lock was released for it", thread.getName(), key()));
        closeAsync();
        return true;
    }

    /** Tells the listeners once, on this thread. It comes after the release, so that they cannot delay that. */
    void reportRelease() {
        long held;
        synchronized (this) {
            held = unreportedNanos;
            unreportedNanos = -1;
        }
        if (held >= 0) {
            callbacks.tell(listener -> listener.released(options().name(), Duration.ofNanos(held)));
        }
    }

    @Override
    public boolean isWorkFrom(long instant) {
        return askedAt <= instant && options().scoped();
    }

    @Override
    public void renewalFailed() {
        callbacks.tellLater(listener -> listener.renewalFailed(options().name()));
    }

    @Override
    public void lose(String reason) {
        markLost(reason, false);
    }

    public synchronized LockOptions options() {
        return options;
    }

    private CompletableFuture<Void> release(long minHoldNanos) {
        noticeLoss();
        boolean lost;
        long held;
        synchronized (this) {
            if (closed) {
                return CompletableFuture.completedFuture(null);
            }
            closed = true;
            lost = lossReason != null;
            held = scheduler.now() - since;
            unreportedNanos = held;
        }
        if (lost) {
            // Redis may still have the key: a renewal can land late, and max-hold ends before the lease does.
            lease.giveBack(minHoldNanos - held, new CompletableFuture<>());
            return CompletableFuture.failedFuture(lost());
        }
        CompletableFuture<Void> answered = returns.finish(lease, minHoldNanos - held)
                .thenAccept(found -> {
                    if (found == Ownership.NOT_OURS) {
                        markLost("Redis no longer had it for this holder at release", true);
                        throw lost();
                    }
                });
        return options().awaitsRelease() ? answered : CompletableFuture.completedFuture(null);
    }

    private synchronized long minHoldNanos() {
        return failed ? 0 : options.minHoldNanos();
    }

    private void noticeLoss() {
        String reason = lease.lossReason();
        if (reason != null) {
            lose(reason);
        }
    }

    private void markLost(String reason, boolean foundByRelease) {
        List<Runnable> waiting;
        synchronized (this) {
            if (lossReason != null || (closed && !foundByRelease)) {
                return;
            }
            lossReason = reason;
            waiting = lossCallbacks == null ? List.of() : lossCallbacks;
            lossCallbacks = null;
        }
        waiting.forEach(callbacks::noticeOfLoss);
        callbacks.noticeOfLoss(() -> log.warn("Lock '{}' was lost: {}", key(), reason));
        callbacks.tellLater(listener -> listener.lost(options().name()));
    }

    private synchronized LockLostException lost() {
        return new LockLostException(
                "Lock '" + key() + "' " + (lossReason == null ? "was already released" : "was lost: " + lossReason),
                List.of(key()));
    }
}

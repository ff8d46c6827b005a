package io.github.redislock.internal.engine;

import io.github.redislock.LockHandle;
import io.github.redislock.LockLostException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;

/** One caller's lease on one key. It is held, then perhaps lost, then closed; it never goes back. */
@Slf4j
final class LeaseHandle implements LockHandle {

    private final RenewingLease grant;
    private final long token;
    private LockOptions options;
    private long since;
    private long unreportedNanos = -1;

    private boolean closed;
    private @Nullable Thread onlyCloser;
    private @Nullable String lossReason;
    private @Nullable List<Runnable> lossCallbacks;

    LeaseHandle(RenewingLease grant, LockOptions options, long token) {
        this.grant = grant;
        this.options = options;
        this.token = token;
        this.since = engine().scheduler().now();
    }

    @Override
    public String key() {
        return grant.line.key;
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
        Arguments.present("callback", callback);
        synchronized (this) {
            if (lossReason == null) {
                if (lossCallbacks == null) {
                    lossCallbacks = new ArrayList<>(1);
                }
                lossCallbacks.add(callback);
                return;
            }
        }
        engine().lossNotices().execute(callback);
    }

    @Override
    public void close() {
        HandleGroup.close(List.of(this));
    }

    @Override
    public CompletableFuture<Void> closeAsync() {
        return release().whenCompleteAsync((done, failure) -> reportRelease(), engine().completions());
    }

    /** Closes, and completes on whichever thread has the answer. It fails if the lease was lost. */
    CompletableFuture<Void> release() {
        return release(options().minHoldNanos());
    }

    /** Gives back a hold that never reached its caller. */
    CompletableFuture<Void> abandon() {
        return release(0);
    }

    /** Starts the caller's terms on a hold that was kept renewed while other keys were awaited. */
    void begin(LockOptions callers) {
        synchronized (this) {
            options = callers;
            since = engine().scheduler().now();
        }
        grant.assign(this);
        if (!callers.renewing()) {
            grant.fix();
        }
    }

    /** Says that only this thread can release it. */
    synchronized void belongsTo(Thread thread) {
        onlyCloser = thread;
    }

    /** Releases it if the only thread that could has ended. */
    boolean releaseIfOrphaned() {
        Thread thread;
        synchronized (this) {
            thread = onlyCloser;
        }
        if (thread == null || thread.isAlive()) {
            return false;
        }
        engine().lossNotices()
                .execute(() -> log.warn(
                        "Thread '{}' ended without unlocking '{}', so the lock was released for it",
                        thread.getName(),
                        key()));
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
            engine().listeners().tell(listener -> listener.released(options().name(), Duration.ofNanos(held)));
        }
    }

    void lose(String reason) {
        markLost(reason, false);
    }

    synchronized LockOptions options() {
        return options;
    }

    LockEngine engine() {
        return grant.line.engine;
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
            held = engine().scheduler().now() - since;
            unreportedNanos = held;
        }
        if (lost) {
            // Redis may still have the key: a renewal can land late, and max-hold ends before the lease does.
            grant.giveBack(minHoldNanos - held, new CompletableFuture<>());
            return CompletableFuture.failedFuture(lost());
        }
        return grant.line.finish(grant, minHoldNanos - held).thenAccept(stillOwned -> {
            if (!stillOwned) {
                markLost("Redis no longer had it for this holder at release", true);
                throw lost();
            }
        });
    }

    private void noticeLoss() {
        String reason = grant.lossReason();
        if (reason != null) {
            lose(reason);
        }
    }

    private void markLost(String reason, boolean foundByRelease) {
        List<Runnable> callbacks;
        synchronized (this) {
            if (lossReason != null || (closed && !foundByRelease)) {
                return;
            }
            lossReason = reason;
            callbacks = lossCallbacks == null ? List.of() : lossCallbacks;
            lossCallbacks = null;
        }
        callbacks.forEach(engine().lossNotices()::execute);
        engine().lossNotices().execute(() -> log.warn("Lock '{}' was lost: {}", key(), reason));
        engine().listeners().tellLater(listener -> listener.lost(options().name()));
    }

    private synchronized LockLostException lost() {
        return new LockLostException(
                "Lock '" + key() + "' " + (lossReason == null ? "was already released" : "was lost: " + lossReason));
    }
}

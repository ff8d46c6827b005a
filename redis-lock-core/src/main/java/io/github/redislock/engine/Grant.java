package io.github.redislock.engine;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;

/**
 * What Redis granted to one owner id: its deadline and its renewal. It serves one {@link Hold} at a time.
 *
 * <p>It is live until it is lost or given back, and never live again. Its one timer always points at or before its
 * end, so loss is noticed on time whatever Redis does. Nothing is called while its monitor is held.
 */
@Slf4j
final class Grant {

    static final String CLOSED = "the RedisLock was closed";

    private static final long MAX_RETRY_NANOS = MILLISECONDS.toNanos(100);

    final Line line;
    final Turn turn;
    private final String owner;

    private long deadline;
    private long holdLimit = Long.MAX_VALUE;
    private long renewAt;
    /** Above zero once the key has been left to expire, instead of released. */
    private long keepUntil;

    private boolean renewing;
    private boolean extending;
    private boolean ended;
    private @Nullable String lossReason;
    private @Nullable Hold hold;
    private Scheduler.@Nullable Timer timer;

    Grant(Line line, Turn turn, String owner) {
        this.line = line;
        this.turn = turn;
        this.owner = owner;
        this.renewing = turn.terms.renewing();
        extendFrom(turn.sentAt);
    }

    /** Serves a new holder. The deadline is untouched, so a hand-over never stretches the lease. */
    synchronized void assign(Hold next) {
        hold = next;
        Duration maxHold = line.engine.settings().maxHold();
        holdLimit = renewing && maxHold != null ? now() + maxHold.toNanos() : Long.MAX_VALUE;
    }

    synchronized boolean mayHandOver() {
        long now = now();
        return renewing && !ended && now < deadline && turn.allowsHandOver(now);
    }

    /** Starts the timer, once the caller has the handle. */
    void watch() {
        synchronized (this) {
            if (timer == null) {
                schedule();
            }
        }
        if (line.engine.closed()) {
            lose(CLOSED);
        }
    }

    /** Returns why the grant is lost, or null. It reads the clock, so it is right even if the timer is late. */
    @Nullable
    String lossReason() {
        String reason;
        synchronized (this) {
            if (ended || now() < Math.min(deadline, holdLimit)) {
                return lossReason;
            }
            if (holdLimit < deadline) {
                reason = "it was held for max-hold";
            } else {
                reason = renewing ? "Redis confirmed no renewal before the lease ran out" : "its fixed lease ran out";
            }
        }
        lose(reason);
        return reason;
    }

    void lose(String reason) {
        Hold loser;
        synchronized (this) {
            if (!end()) {
                return;
            }
            lossReason = reason;
            loser = hold;
        }
        if (loser != null) {
            loser.lose(reason);
        }
        line.forget(this);
    }

    /** Asks Redis now whether the key is still ours. */
    void recheck() {
        extend(false);
    }

    /** Renews one last time, which turns this into a fixed lease that starts now. */
    void fix() {
        extend(true);
    }

    /** Stops renewal, then releases the key or leaves it to expire after {@code lingerNanos}. */
    void giveBack(long lingerNanos, CompletableFuture<Boolean> stillOwned) {
        long until = lingerNanos > 0 ? now() + lingerNanos : 0;
        synchronized (this) {
            end();
            keepUntil = until;
        }
        // No answer is no loss: the lease was valid until the holder let go.
        expireAt(until).whenComplete((owned, failure) -> stillOwned.complete(failure != null || owned));
    }

    private CompletableFuture<Boolean> expireAt(long until) {
        LockStore store = line.engine.store();
        Kind kind = turn.terms.kind();
        return line.engine.cleanups().send(turn.terms.leaseNanos(), () -> {
            long keepMillis = until == 0 ? 0 : NANOSECONDS.toMillis(until - now());
            return keepMillis > 0
                    ? store.extend(line.key, kind, owner, keepMillis)
                    : store.release(line.key, kind, owner);
        });
    }

    /** A renewal that was under way may have landed after the key was left to expire, and replaced that time. */
    private void restoreLinger() {
        long until;
        synchronized (this) {
            until = keepUntil;
        }
        if (until > 0) {
            expireAt(until);
        }
    }

    private void onTimer() {
        if (lossReason() != null) {
            return;
        }
        boolean due;
        synchronized (this) {
            due = renewing && !extending && now() >= renewAt;
            extending |= due;
            schedule();
        }
        if (due) {
            extend(false);
        }
    }

    private void extend(boolean last) {
        long millis;
        synchronized (this) {
            if (ended) {
                return;
            }
            millis = renewing ? turn.terms.leaseMillis() : 0;
            if (last) {
                renewing = false;
                holdLimit = Long.MAX_VALUE;
            }
        }
        long sentAt = now();
        line.engine
                .store()
                .extend(line.key, turn.terms.kind(), owner, millis)
                .whenComplete((owned, failure) -> extended(sentAt, millis > 0, owned, failure));
    }

    private void extended(long sentAt, boolean renewal, @Nullable Boolean owned, @Nullable Throwable failure) {
        restoreLinger();
        if (Boolean.FALSE.equals(owned)) {
            lose("Redis no longer has it for this holder");
        }
        if (lossReason() != null) {
            return;
        }
        synchronized (this) {
            extending = false;
            if (failure != null) {
                renewAt = now() + Math.min(MAX_RETRY_NANOS, turn.terms.leaseNanos() / 10);
            } else if (renewal) {
                extendFrom(sentAt);
            }
            schedule();
        }
        if (failure != null) {
            log.debug("Could not renew lock '{}'", line.key, failure);
            line.engine.listeners().tell(listener -> listener.renewalFailed(turn.terms.name()));
        }
    }

    private void extendFrom(long sentAt) {
        deadline = Math.max(deadline, sentAt + turn.terms.validNanos());
        renewAt = sentAt + turn.terms.leaseNanos() / 3;
    }

    private void schedule() {
        if (timer != null) {
            timer.cancel();
        }
        if (!ended) {
            long end = Math.min(deadline, holdLimit);
            timer = line.engine.scheduler().at(renewing && !extending ? Math.min(end, renewAt) : end, this::onTimer);
        }
    }

    private boolean end() {
        boolean wasLive = !ended;
        ended = true;
        schedule();
        return wasLive;
    }

    private long now() {
        return line.engine.scheduler().now();
    }
}

package io.github.redislock.internal.engine;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.redislock.internal.engine.LockStore.Extension;
import io.github.redislock.internal.engine.LockStore.Holding;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;

/**
 * What Redis granted to one owner id: its deadline and its renewal. It serves one {@link LeaseHandle} at a time.
 *
 * <p>It is live until it is lost or given back, and never live again. Its one timer always points at or before its
 * end, so loss is noticed on time whatever Redis does. One extension is under way at a time, since an earlier one
 * that landed last would shorten the lease. Nothing is called while its monitor is held.
 *
 * <p>A server that forgets its locks grants them again after the grace. So even a longer lease is believed only for
 * that long after Redis last confirmed it, and a fixed one is confirmed as it goes.
 */
@Slf4j
final class RenewingLease {

    static final String CLOSED = "the RedisLock was closed";

    private static final long MAX_RETRY_NANOS = MILLISECONDS.toNanos(100);
    private static final long RENEWING = Long.MAX_VALUE;

    final KeyQueue line;
    final AcquireRound turn;
    private final String owner;

    private long deadline;
    private long holdLimit = Long.MAX_VALUE;
    private long renewAt;
    private long confirmedAt;

    /** When a fixed lease began, or {@link #RENEWING}. */
    private long fixedFrom;

    /** Above zero once the key has been left to expire, instead of released. */
    private long keepUntil;

    private boolean extending;
    private boolean recheckWanted;
    private boolean troubled;
    private boolean ended;
    private boolean givenBack;
    private @Nullable String lossReason;
    private @Nullable LeaseHandle hold;
    private Scheduler.@Nullable Timer timer;

    RenewingLease(KeyQueue line, AcquireRound turn, String owner) {
        this.line = line;
        this.turn = turn;
        this.owner = owner;
        this.fixedFrom = turn.options.renewing() ? RENEWING : turn.sentAt;
        confirmed(turn.sentAt, turn.sentAt);
    }

    /** Serves its first holder. */
    synchronized void assign(LeaseHandle next) {
        hold = next;
        Duration maxHold = line.engine.settings().maxHold();
        holdLimit = fixedFrom == RENEWING && maxHold != null ? now() + maxHold.toNanos() : Long.MAX_VALUE;
    }

    /**
     * Serves the next holder of its turn, if it still can. That is one step, so a loss finds one holder or the other.
     * The deadline is untouched, so a hand-over never stretches the lease.
     */
    synchronized boolean handOver(LeaseHandle next) {
        long now = now();
        boolean possible = fixedFrom == RENEWING && !ended && now < deadline && turn.allowsHandOver(now);
        if (possible) {
            assign(next);
        }
        return possible;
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
            } else if (holdLimit < deadline) {
                reason = "it was held for max-hold";
            } else if (isConfirmedToItsEnd()) {
                reason = "its fixed lease ran out";
            } else if (believableNanos() < turn.options.leaseNanos()) {
                reason = "Redis did not confirm it for as long as lock.restart-grace, and may have forgotten it";
            } else {
                reason = "Redis confirmed no renewal before the lease ran out";
            }
        }
        lose(reason);
        return reason;
    }

    void lose(String reason) {
        LeaseHandle loser;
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

    /** Asks Redis now whether the key is still ours, and puts it back if Redis has forgotten it. */
    void recheck() {
        synchronized (this) {
            recheckWanted = true;
        }
        extendIfDue();
    }

    /** Turns this into a fixed lease that starts now. */
    void fix() {
        synchronized (this) {
            fixedFrom = now();
            holdLimit = Long.MAX_VALUE;
        }
        recheck();
    }

    /** Stops renewal, then releases the key or leaves it to expire after {@code lingerNanos}. */
    void giveBack(long lingerNanos, CompletableFuture<Boolean> stillOwned) {
        synchronized (this) {
            end();
            givenBack = true;
            keepUntil = lingerNanos > 0 ? now() + lingerNanos : 0;
        }
        // No answer is no loss: the lease was valid until the holder let go.
        letGo().whenComplete((owned, failure) -> stillOwned.complete(failure != null || owned));
    }

    private CompletableFuture<Boolean> letGo() {
        long until;
        long since;
        synchronized (this) {
            until = keepUntil;
            since = confirmedAt;
        }
        LockStore store = line.engine.store();
        Holding holding = holding(since);
        if (until > 0) {
            UnattendedLeases.Keeper keeper =
                    confirmed -> store.extend(new Extension(holding(confirmed), until, until, false));
            line.engine.unattended().remember(line.key, owner, owner, until, since, keeper);
        }
        Supplier<CompletableFuture<Boolean>> command =
                () -> until > now() ? linger(holding, until) : store.release(holding);
        return line.engine
                .releases()
                .send(new ReleaseRetrier.Release(this, now() + turn.options.leaseNanos(), true, command));
    }

    private CompletableFuture<Boolean> linger(Holding holding, long until) {
        LockStore store = line.engine.store();
        CompletableFuture<Boolean> answer = store.extend(new Extension(holding, until, now(), false));
        store.wakeNext(line.key); // So that the next waiter learns when it ends, and asks again just then.
        return answer;
    }

    private void onTimer() {
        LeaseHandle current;
        synchronized (this) {
            current = hold;
        }
        if (lossReason() == null && (current == null || !current.releaseIfOrphaned())) {
            extendIfDue();
        }
    }

    private void extendIfDue() {
        long sentAt = now();
        Extension extension = null;
        long from;
        synchronized (this) {
            from = Math.min(fixedFrom, sentAt);
            if (!ended && !extending && (recheckWanted || sentAt >= renewAt)) {
                extending = true;
                recheckWanted = false;
                extension = new Extension(holding(confirmedAt), from + turn.options.leaseNanos(), deadline, troubled);
            }
            schedule();
        }
        if (extension != null) {
            line.engine
                    .store()
                    .extend(extension)
                    .whenComplete((owned, failure) -> extended(from, sentAt, owned, failure));
        }
    }

    private void extended(long from, long sentAt, @Nullable Boolean owned, @Nullable Throwable failure) {
        if (Boolean.FALSE.equals(owned)) {
            lose("Redis no longer has it for this holder");
            return;
        }
        boolean live = lossReason() == null;
        boolean overtaken;
        boolean again;
        synchronized (this) {
            overtaken = givenBack;
            extending = false;
            troubled = failure != null;
            if (troubled) {
                renewAt = now() + Math.min(MAX_RETRY_NANOS, turn.options.leaseNanos() / 10);
                recheckWanted = false;
            } else if (!ended) {
                confirmed(from, sentAt);
            }
            again = recheckWanted;
            schedule();
        }
        if (overtaken) {
            letGo(); // This extension may have landed last, and put the key back or replaced its minimum hold.
        } else if (failure != null && live) {
            log.debug("Could not renew lock '{}'", line.key, failure);
            line.engine.listeners().tellLater(listener -> listener.renewalFailed(turn.options.name()));
        } else if (again) {
            extendIfDue();
        }
    }

    /** Redis has confirmed a lease that starts at {@code from}, in answer to a request made at {@code sentAt}. */
    private void confirmed(long from, long sentAt) {
        long believable = believableNanos();
        confirmedAt = now();
        deadline = Math.max(
                deadline, Math.min(from + turn.options.validNanos(), sentAt + LockOptions.lessMargin(believable)));
        renewAt = isConfirmedToItsEnd() ? Long.MAX_VALUE : sentAt + believable / 3;
    }

    private boolean isConfirmedToItsEnd() {
        return fixedFrom != RENEWING && deadline >= fixedFrom + turn.options.validNanos();
    }

    private long believableNanos() {
        return Math.min(turn.options.leaseNanos(), line.engine.believableNanos());
    }

    private Holding holding(long confirmed) {
        return new Holding(line.key, turn.options.kind(), turn.options.permits(), owner, confirmed);
    }

    private void schedule() {
        if (timer != null) {
            timer.cancel();
        }
        if (!ended) {
            long end = Math.min(deadline, holdLimit);
            timer = line.engine.scheduler().at(extending ? end : Math.min(end, renewAt), this::onTimer);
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

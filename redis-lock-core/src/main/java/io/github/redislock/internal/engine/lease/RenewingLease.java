package io.github.redislock.internal.engine.lease;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.github.redislock.internal.concurrent.Identifiers;
import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.store.LeaseId;
import io.github.redislock.internal.store.Mode;
import io.github.redislock.internal.store.Ownership;
import io.github.redislock.internal.store.Renewal;
import io.github.redislock.internal.store.Renewal.Purpose;
import io.github.redislock.internal.store.Session;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;

/**
 * What the store granted to one owner id: its deadline and its renewal. It serves one {@link Holder} at a time.
 *
 * <p>It is live until it is lost or given back, and never live again. Its one timer always points at or before its
 * end, so loss is noticed on time whatever Redis does. One extension is under way at a time, since an earlier one
 * that landed last would shorten the lease. Nothing is called while its monitor is held.
 *
 * <p>However long it is, it ends with its {@link Session}. A long fixed lease is checked as it goes, and never rewritten.
 */
@Slf4j
public final class RenewingLease {

    /** The caller that a lease is serving. */
    interface Holder {

        void lose(String reason);

        void renewalFailed();

        /** Tells whether it is a scope that was asked for at or before this instant. */
        boolean isWorkFrom(long instant);

        /** Releases the lease if nobody is left who could, and tells whether it did. */
        boolean releaseIfOrphaned();
    }

    /**
     * An extension on its way.
     *
     * @param from when the lease that it asks for starts
     */
    private record Attempt(
            Renewal request,
            long from,
            long sentAt,
            @Nullable CompletableFuture<Void> change) {}

    public static final String CLOSED = "the RedisLock was closed";

    private static final long MAX_RETRY_NANOS = MILLISECONDS.toNanos(100);

    private static final long RENEWING = Long.MAX_VALUE;

    final String key;

    private final int hash = Identifiers.hashCodeForAnIdentity();
    private final Session session;
    private final Leases leases;
    private final Scheduler scheduler;
    private final Consumer<RenewingLease> onLoss;
    private final Runnable onDowngrade;

    @GuardedBy("this")
    private LeaseId id;

    @GuardedBy("this")
    private long leaseNanos;

    /** Whether it is shared here, and may still be a mutex in the store. */
    @GuardedBy("this")
    private boolean downgrading;

    /** Completed by the next extension that is sent, for callers that changed the lease and wait to hear that it held. */
    @GuardedBy("this")
    private @Nullable CompletableFuture<Void> change;

    @GuardedBy("this")
    private long deadline;

    @GuardedBy("this")
    private long holdLimit = Long.MAX_VALUE;

    @GuardedBy("this")
    private long renewAt;

    /** Whether the store has yet to confirm a new length or mode. */
    @GuardedBy("this")
    private boolean changed;

    /** When a fixed lease began, or {@link #RENEWING}. */
    @GuardedBy("this")
    private long fixedFrom;

    /** Above zero once the key has been left to expire, instead of released. */
    @GuardedBy("this")
    private long keepUntil;

    @GuardedBy("this")
    private boolean extending;

    @GuardedBy("this")
    private boolean recheckWanted;

    @GuardedBy("this")
    private boolean troubled;

    @GuardedBy("this")
    private boolean ended;

    /** Set when it is given back, and completed with what that release found. */
    @GuardedBy("this")
    private @Nullable CompletableFuture<Ownership> givenBack;

    @GuardedBy("this")
    private @Nullable String lossReason;

    @GuardedBy("this")
    private @Nullable Holder holder;

    @GuardedBy("this")
    private Scheduler.@Nullable Timer timer;

    public RenewingLease(
            LeaseId id,
            LockOptions options,
            long sentAt,
            Session session,
            Leases leases,
            Scheduler scheduler,
            Consumer<RenewingLease> onLoss,
            Runnable onDowngrade) {
        this.key = id.key();
        this.id = id;

        this.session = session;
        this.leases = leases;
        this.scheduler = scheduler;
        this.onLoss = onLoss;
        this.onDowngrade = onDowngrade;

        this.leaseNanos = options.leaseNanos();
        this.fixedFrom = options.renewing() ? RENEWING : sentAt;
        confirmed(sentAt, leaseNanos);
        renewAfter(sentAt);
    }

    public synchronized void assign(Holder next, LockOptions options) {
        holder = next;
        long maxHold = leases.maxHoldNanos(options);
        holdLimit = maxHold > 0 ? now() + maxHold : Long.MAX_VALUE;
        if (timer != null && holdLimit < Math.min(renewAt, deadline)) {
            schedule();
        }
    }

    /**
     * Serves the next holder, if it still can. That is one step, so a loss finds one holder or the other.
     * The deadline is untouched, so a hand-over never stretches the lease.
     */
    public synchronized boolean handOver(Holder next, LockOptions options) {
        boolean possible = fixedFrom == RENEWING
                && !ended
                && now() < validUntil()
                && id.mode().equals(options.mode());
        if (possible) {
            assign(next, options);
        }
        return possible;
    }

    public boolean servesWorkFrom(long instant) {
        Holder current = holder();
        return current != null && current.isWorkFrom(instant);
    }

    /** Starts the timer, once the caller has the handle. */
    public synchronized void watch() {
        if (timer == null) {
            schedule();
        }
    }

    /** Returns why the lease is lost, or null. It reads the clock, so it is right even if the timer is late. */
    @Nullable
    String lossReason() {
        String reason;
        synchronized (this) {
            if (ended || now() < Math.min(validUntil(), holdLimit)) {
                return lossReason;
            } else if (now() >= holdLimit && holdLimit < deadline) {
                reason = "it was held for max-hold";
            } else if (now() < deadline) {
                reason =
                        "its session with Redis ended. After lock.restart-grace without an answer, Redis may have given it away";
            } else if (fixedFrom != RENEWING && deadline >= fixedFrom + LockOptions.lessMargin(leaseNanos)) {
                reason = "its fixed lease ran out";
            } else {
                reason = "Redis confirmed no renewal before the lease ran out";
            }
        }
        lose(reason);
        return reason;
    }

    public void lose(String reason) {
        Holder loser;
        synchronized (this) {
            if (!end()) {
                return;
            }
            lossReason = reason;
            loser = holder;
        }
        if (loser != null) {
            loser.lose(reason);
        }
        onLoss.accept(this);
    }

    /** Asks the store now whether the key is still ours. */
    public void recheck() {
        synchronized (this) {
            recheckWanted = true;
        }
        extendIfDue();
    }

    /** Turns this into a fixed lease that starts now. The future completes when the store has confirmed that. */
    CompletableFuture<Void> fix(long nanos) {
        synchronized (this) {
            fixedFrom = now();
            leaseNanos = nanos;
            deadline = Math.min(deadline, fixedFrom + LockOptions.lessMargin(nanos));
        }
        return confirmChange();
    }

    /** Turns a mutex into a shared lock. The future completes when other readers can enter. */
    CompletableFuture<Void> downgrade() {
        synchronized (this) {
            id = id.withMode(Mode.SHARED);
            downgrading = true;
        }
        return confirmChange();
    }

    public synchronized boolean excludesOthers() {
        return id.mode().isMutex() || downgrading;
    }

    /** Returns what names it in the store. */
    public synchronized LeaseId id() {
        return id;
    }

    private CompletableFuture<Void> confirmChange() {
        CompletableFuture<Void> confirmed;
        synchronized (this) {
            changed = true;
            change = change == null ? new CompletableFuture<>() : change;
            confirmed = ended ? CompletableFuture.completedFuture(null) : change.copy();
        }
        leases.bound(confirmed);
        recheck();
        return confirmed;
    }

    /** Stops renewal, then releases the key or leaves it to expire after {@code lingerNanos}. */
    public void giveBack(long lingerNanos, CompletableFuture<Ownership> found) {
        synchronized (this) {
            end();
            givenBack = found;
            keepUntil = lingerNanos > 0 ? now() + lingerNanos : 0;
        }
        // No answer is no loss: the lease was valid until the holder let go.
        letGo().whenComplete((ownership, failure) -> found.complete(failure == null ? ownership : Ownership.OURS));
    }

    private CompletableFuture<Ownership> letGo() {
        long until;
        long nanos;
        LeaseId lease;
        boolean either;
        synchronized (this) {
            until = keepUntil;
            nanos = leaseNanos;
            lease = id;
            either = downgrading;
        }
        if (either) {
            return leases.giveBack(lease.withMode(Mode.MUTEX), nanos, until)
                    .thenCombine(
                            leases.giveBack(lease, nanos, until),
                            (asMutex, asShare) -> asMutex == Ownership.OURS ? asMutex : asShare);
        }
        return leases.giveBack(lease, nanos, until);
    }

    private synchronized @Nullable Holder holder() {
        return holder;
    }

    private void onTimer() {
        Holder current = holder();
        if (lossReason() == null && (current == null || !current.releaseIfOrphaned())) {
            extendIfDue();
        }
    }

    private void extendIfDue() {
        Attempt attempt = null;
        synchronized (this) {
            long sentAt = now();
            if (!ended && !extending && (recheckWanted || sentAt >= renewAt)) {
                extending = true;
                Purpose purpose = downgrading
                        ? Purpose.DOWNGRADE
                        : fixedFrom == RENEWING || changed ? Purpose.EXTEND : Purpose.CHECK;
                changed = false;
                recheckWanted = false;
                long from = Math.min(fixedFrom, sentAt);
                attempt = new Attempt(
                        new Renewal(id, purpose, from + leaseNanos, validUntil(), troubled), from, sentAt, change);
                change = null;
            }
            schedule();
        }
        if (attempt != null) {
            send(attempt);
        }
    }

    private void send(Attempt attempt) {
        leases.renew(attempt.request()).whenComplete((ownership, failure) -> {
            extended(attempt, ownership, failure);
            CompletableFuture<Void> awaited = attempt.change();
            if (awaited != null && failure != null) {
                awaited.completeExceptionally(failure);
            } else if (awaited != null) {
                awaited.complete(null);
            }
        });
    }

    private void extended(Attempt attempt, @Nullable Ownership ownership, @Nullable Throwable failure) {
        if (ownership == Ownership.NOT_OURS) {
            lose("Redis no longer has it for this holder");
            return;
        }
        Purpose purpose = attempt.request().purpose();
        Holder live = lossReason() == null ? holder() : null;
        CompletableFuture<Ownership> release;
        boolean again;
        synchronized (this) {
            release = givenBack;
            extending = false;
            troubled = failure != null;
            if (troubled) {
                renewAt = now() + Math.min(MAX_RETRY_NANOS, leaseNanos / 10);
                recheckWanted = false;
                changed |= purpose != Purpose.CHECK;
            } else if (!ended) {
                if (purpose != Purpose.CHECK) {
                    confirmed(attempt.from(), attempt.request().until() - attempt.from());
                }
                renewAfter(attempt.sentAt());
                downgrading &= purpose != Purpose.DOWNGRADE;
            }
            again = recheckWanted;
            schedule();
        }
        if (release != null) {
            // This may have landed last, and replaced a minimum hold or made a share. The holder's release must come
            // first.
            release.thenRun(this::letGo);
        } else if (failure == null) {
            if (purpose == Purpose.DOWNGRADE) {
                onDowngrade.run();
            }
            if (again) {
                extendIfDue();
            }
        } else if (live != null) {
            log.debug("Could not renew lock '{}'", key, failure);
            live.renewalFailed();
        }
    }

    /** The store has confirmed a lease of this length from {@code from}. */
    @GuardedBy("this")
    private void confirmed(long from, long nanos) {
        deadline = Math.max(deadline, from + LockOptions.lessMargin(nanos));
        if (fixedFrom != RENEWING) { // It may have been shortened since that request.
            deadline = Math.min(deadline, fixedFrom + LockOptions.lessMargin(leaseNanos));
        }
    }

    @GuardedBy("this")
    private void renewAfter(long sentAt) {
        boolean endsSoon = fixedFrom != RENEWING && fixedFrom + leaseNanos <= sentAt + leases.usualNanos();
        renewAt = endsSoon ? Long.MAX_VALUE : sentAt + Math.min(leaseNanos, leases.usualNanos()) / 3;
    }

    @GuardedBy("this")
    private long validUntil() {
        return Math.min(deadline, session.endsAt());
    }

    @GuardedBy("this")
    private void schedule() {
        if (timer != null) {
            timer.cancel();
        }
        if (!ended) {
            long end = Math.min(validUntil(), holdLimit);
            timer = scheduler.at(extending ? end : Math.min(end, renewAt), this::onTimer);
        }
    }

    @GuardedBy("this")
    private boolean end() {
        boolean wasLive = !ended;
        ended = true;
        schedule();
        return wasLive;
    }

    private long now() {
        return scheduler.now();
    }

    @Override
    public int hashCode() {
        return hash;
    }
}

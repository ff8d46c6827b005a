package io.github.redislock.internal.engine.waiting;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.github.redislock.LockException;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.internal.concurrent.Futures;
import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.engine.callback.Callbacks;
import io.github.redislock.internal.engine.lease.Failures;
import io.github.redislock.internal.engine.lease.LeaseHandle;
import io.github.redislock.internal.engine.lease.Leases;
import io.github.redislock.internal.engine.lease.LockOptions;
import io.github.redislock.internal.engine.lease.RenewingLease;
import io.github.redislock.internal.store.AcquireResult;
import io.github.redislock.internal.store.AcquireResult.Busy;
import io.github.redislock.internal.store.AcquireResult.Granted;
import io.github.redislock.internal.store.Kind;
import io.github.redislock.internal.store.LeaseId;
import io.github.redislock.internal.store.LockStore;
import io.github.redislock.internal.store.Ownership;
import io.github.redislock.internal.store.ProcessIdentity;
import io.github.redislock.internal.store.StoreEvents;
import io.github.redislock.internal.store.Take;
import io.github.redislock.internal.store.Take.IfBusy;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/**
 * The waiters and leases of one key in this process: the one wait loop.
 *
 * <p>A queue with waiters is in one of three states. It is <em>blocked</em> while this process holds the mutex,
 * <em>asking</em> while its one request is with the store, and otherwise <em>resting</em> until a wake-up or its timer.
 * A waiter past its deadline is <em>overdue</em>: it stays until there is evidence, so that "busy" is never a guess. A
 * queue with no waiter, lease or request retires, and a newcomer makes a new one.
 *
 * <p>Every event changes state under the monitor and ends with {@link #advance}. What it wants done outside (commands,
 * completing futures) is {@linkplain #run run} afterwards. So no two queues' monitors are ever held together.
 */
@RequiredArgsConstructor
final class KeyQueue {

    /** Where the queues of one process are kept. */
    interface Registry {

        boolean isDraining();

        boolean isClosed();

        void retire(String key, KeyQueue queue);
    }

    private record PendingRequest(Take request, AcquireRound round) {
        boolean suits(String owner, Waiter first, long now) {
            return request.lease().owner().equals(owner)
                    && first.options.interchangeable(round.options)
                    && round.isRecent(now);
        }
    }

    private static final long RETRY_NANOS = MILLISECONDS.toNanos(100);

    private static final long NOT_KEPT = Long.MAX_VALUE;

    private final String key;
    private final Registry registry;
    private final ProcessIdentity process;
    private final LockStore store;
    private final Scheduler scheduler;
    private final Leases leases;
    private final Callbacks callbacks;

    @GuardedBy("this")
    private final Set<Waiter> waiters = new LinkedHashSet<>(2);

    @GuardedBy("this")
    private final Set<Waiter> overdue = new LinkedHashSet<>(2);

    /** Each with the round that won it. */
    @GuardedBy("this")
    private final Map<RenewingLease, AcquireRound> held = new LinkedHashMap<>(2);

    @GuardedBy("this")
    private @Nullable List<Runnable> effects;

    @GuardedBy("this")
    private Scheduler.@Nullable Timer rest;

    @GuardedBy("this")
    private @Nullable Kind queuedInStoreAs;

    /** The request that a release may yet grant. It counts only until the next is sent, which may take that grant over. */
    @GuardedBy("this")
    private @Nullable PendingRequest pending;

    /** The owner id under which the key may have been granted without our hearing of it, or empty. */
    @GuardedBy("this")
    private String unclaimed = "";

    @GuardedBy("this")
    private String lastAskedAs = "";

    @GuardedBy("this")
    private @Nullable ForeignHolderBackoff foreignHolder;

    /** Since when the mutex has gone from each of this process's requests straight to the next. */
    @GuardedBy("this")
    private long keptSince = NOT_KEPT;

    @GuardedBy("this")
    private boolean asking;

    @GuardedBy("this")
    private boolean wokenWhileAsking;

    @GuardedBy("this")
    private boolean retired;

    /** Returns false if the queue has retired, and so did not take the waiter. */
    boolean join(Waiter waiter) {
        return update(() -> enlist(waiter));
    }

    void withdraw(Waiter waiter) {
        update(() -> remove(waiter));
    }

    void wake() {
        update(this::stopResting);
    }

    /** Returns false if the queue has retired, and so did nothing with the grant. */
    boolean granted(String owner, StoreEvents.Offer offer) {
        return update(() -> accept(owner, offer));
    }

    /** Fails those who would wait past an instant. An overdue waiter is only awaiting an answer, and may still get it. */
    void dismissWaiters(long instant) {
        update(() -> dismiss(waiter -> registry.isClosed() || (!waiter.isOverdue() && waiter.deadline > instant)));
    }

    /** Ends a caller's use of a lease: passes it to the next waiter of its round, or else gives it back to the store. */
    CompletableFuture<Ownership> finish(RenewingLease lease, long lingerNanos) {
        CompletableFuture<Ownership> found = new CompletableFuture<>();
        if (!update(() -> passOn(lease, lingerNanos, found))) {
            lease.giveBack(lingerNanos, found);
        }
        return found;
    }

    synchronized List<RenewingLease> leases() {
        return List.copyOf(held.keySet());
    }

    /** Tells whether a wait or a scope that began at or before an instant is still going on. */
    synchronized boolean hasWorkFrom(long instant) {
        Waiter first = first(waiters);
        return (first != null && first.askedAt <= instant)
                || held.keySet().stream().anyMatch(lease -> lease.servesWorkFrom(instant));
    }

    synchronized int waiting() {
        return waiters.size();
    }

    private boolean update(Runnable event) {
        List<Runnable> toRun;
        boolean asked;
        synchronized (this) {
            if (retired) {
                return false;
            }
            event.run();
            advance();
            asked = asking;
            toRun = effects;
            effects = null;
        }
        if (toRun != null) {
            run(toRun, asked);
        }
        return true;
    }

    private void run(List<Runnable> toRun, boolean asked) {
        if (asked && toRun.size() > 1) {
            // Typically a release and the next take. As one script they cost one round trip.
            store.together(() -> toRun.forEach(Runnable::run));
        } else {
            toRun.forEach(Runnable::run);
        }
    }

    private synchronized void enlist(Waiter waiter) {
        waiter.queued = true;
        waiter.askedAt = scheduler.now();
        waiters.add(waiter);
        if (registry.isClosed()) {
            fail(waiter, Failures.shuttingDown(key));
        } else if (registry.isDraining() || waiter.askedAt >= waiter.deadline) {
            becomeOverdue(waiter);
        } else if (waiters.size() > 1
                || !held.isEmpty()
                || asking
                || rest != null
                || waiter.deadline - waiter.askedAt < waiter.commandTimeout.toNanos()) {
            setTimer(waiter);
        }
    }

    /** A lone waiter gets none until the store's first answer, which comes before its deadline and is usually a grant. */
    @GuardedBy("this")
    private void setTimer(Waiter waiter) {
        if (waiter.queued && waiter.timer == null) {
            waiter.timer = at(waiter.deadline, () -> becomeOverdue(waiter));
        }
    }

    private synchronized void dismiss(Predicate<Waiter> which) {
        List.copyOf(waiters).stream().filter(which).forEach(waiter -> fail(waiter, Failures.shuttingDown(key)));
    }

    private synchronized void passOn(RenewingLease lease, long lingerNanos, CompletableFuture<Ownership> found) {
        Waiter next = first(waiters);
        AcquireRound round = next == null || lingerNanos > 0 ? null : held.get(lease);
        LeaseHandle handle =
                next != null && round != null && next.round == round && round.allowsHandOver(scheduler.now())
                        ? handle(lease, next)
                        : null;
        if (next != null && handle != null && lease.handOver(handle, next.options)) {
            admit(next, lease, handle);
            later(() -> found.complete(Ownership.OURS));

        } else {
            drop(lease);
            stopResting();
            if (next != null && lease.excludesOthers() && store.isOpenToOtherCode()) {
                leaveAShortGapIfDue();
            }
            later(() -> lease.giveBack(lingerNanos, found));
        }
    }

    /** A release and the next take go out together, so only this process can let other lock code in between them. */
    @GuardedBy("this")
    private void leaveAShortGapIfDue() {
        keptSince = Math.min(keptSince, scheduler.now());
        if (scheduler.now() - keptSince >= MILLISECONDS.toNanos(Take.SHORT_GAP_EVERY_MILLIS)) {
            keptSince = NOT_KEPT;
            restFor(MILLISECONDS.toNanos(Take.SHORT_GAP_MILLIS));
        }
    }

    @GuardedBy("this")
    private void advance() {
        if (asking) {
            return;
        }
        RenewingLease lease = first(held.keySet());
        boolean blocked = lease != null && lease.excludesOthers();
        if (blocked) {
            endOverdue(waiter -> true, process.name() + '|', null);
        } else if (rest == null && leases.isFull()) {
            List.copyOf(waiters).forEach(waiter -> fail(waiter, Failures.overloaded(key)));
        }
        Waiter first = first(waiters);
        Kind queuedAs = queuedInStoreAs;
        if (queuedAs != null && (first == null || first.options.kind() != queuedAs)) {
            queuedInStoreAs = null;
            stopResting();
            String unwanted = unclaimed;
            setPending(null);
            later(() -> store.leave(key, queuedAs));
            if (!unwanted.isEmpty()) {
                later(() -> leases.disown(key, unwanted));
            }
        }
        if (first == null) {
            stopResting();
            if (held.isEmpty()) {
                retired = true;
                registry.retire(key, this);
            }
        } else if (!blocked && rest == null) {
            ask(first.options);
        }
    }

    @GuardedBy("this")
    private void ask(LockOptions options) {
        asking = true;
        wokenWhileAsking = false;
        AcquireRound round = new AcquireRound(options, scheduler.now());
        List<Waiter> members = round.members(waiters);
        IfBusy ifBusy = waiters.size() > overdue.size() ? round.wayToStay() : IfBusy.LEAVE;
        LeaseId lease = new LeaseId(key, options.mode(), process.newOwner());
        Take request = new Take(lease, options.leaseMillis(), members.size(), ifBusy, unclaimed);
        pending = null;
        lastAskedAs = lease.owner();
        later(() -> leases.take(
                request, (result, failure) -> update(() -> answered(request, round, members, result, failure))));
    }

    private synchronized void answered(
            Take request,
            AcquireRound round,
            List<Waiter> members,
            @Nullable AcquireResult result,
            @Nullable Throwable failure) {
        asking = false;
        if (result instanceof Granted granted) {
            startLeases(request, round.sentAt(granted.sentAt()), members, granted);
        } else if (result instanceof Busy busy) {
            queuedInStoreAs = request.stays() ? round.options.kind() : null;
            setPending(request.ifBusy() == IfBusy.STAY_FOR_A_GRANT ? new PendingRequest(request, round) : null);
            foreignHolder = ForeignHolderBackoff.after(foreignHolder, busy.foreignExpiry(), scheduler.now());
            // In a gap the key is free, so it is not yet busy for the first in line.
            Waiter spared = busy.gap() ? firstIfItCanAskAgain() : null;
            keptSince = NOT_KEPT;
            // A waiter that arrived after this request was sent needs an answer of its own: the key may have been
            // freed since. That does not apply if the request was also for somebody who is still waiting ahead of it.
            endOverdue(
                    waiter -> !waiter.equals(spared) && (request.stays() || round.spokeFor(waiter)),
                    busy.holder(),
                    null);
            if (request.stays() && !wokenWhileAsking) {
                restFor(Math.min(
                        MILLISECONDS.toNanos(busy.retryMillis()),
                        foreignHolder == null ? Long.MAX_VALUE : foreignHolder.restNanos(scheduler.now())));
            }
        } else if (Futures.cause(requireNonNull(failure)) instanceof LockUnavailableException unavailable) {
            endOverdue(waiter -> true, "", unavailable);
            restFor(RETRY_NANOS);
        } else {
            members.forEach(waiter -> fail(waiter, Failures.of(key, Futures.cause(failure))));
        }
        setTimer(members.get(0));
    }

    /** One that ran out of time altogether would blame Redis, which has answered. */
    @GuardedBy("this")
    private @Nullable Waiter firstIfItCanAskAgain() {
        Waiter first = first(waiters);
        return first != null && first.answerBy - scheduler.now() > first.commandTimeout.toNanos() / 2 ? first : null;
    }

    /** A grant that cannot be used at once is claimed by the next request. One that nobody expects is given back. */
    private synchronized void accept(String owner, StoreEvents.Offer offer) {
        PendingRequest asked = pending;
        Waiter first = first(waiters);
        stopResting();
        Granted granted = asked != null && first != null && asked.suits(owner, first, scheduler.now())
                ? offer.accept(asked.request(), asked.round().sentAt)
                : null;
        if (asked != null && granted != null) {
            AcquireRound round = asked.round().grantedByMessage(scheduler.now());
            startLeases(asked.request(), round, round.members(waiters), granted);
        } else if (!expects(owner)) {
            later(() -> leases.disown(key, owner));
        }
    }

    @GuardedBy("this")
    private boolean expects(String owner) {
        return owner.equals(unclaimed)
                || (asking && owner.equals(lastAskedAs))
                || held.keySet().stream().anyMatch(lease -> lease.id().owner().equals(owner));
    }

    @GuardedBy("this")
    private void setPending(@Nullable PendingRequest request) {
        pending = request;
        unclaimed = request == null ? "" : request.request().lease().owner();
    }

    @GuardedBy("this")
    private void startLeases(Take request, AcquireRound round, List<Waiter> members, Granted granted) {
        queuedInStoreAs = null;
        setPending(null);
        boolean late = scheduler.now() >= round.sentAt + LockOptions.lessMargin(round.options.leaseNanos());
        Iterator<LeaseId> won = request.leases(granted.leases()).iterator();
        long token = granted.firstToken();
        for (Waiter waiter : late ? List.<Waiter>of() : members) {
            waiter.round = round;
            waiter.token = token++;
            if (waiter.queued && won.hasNext()) {
                RenewingLease lease = new RenewingLease(
                        won.next(),
                        round.options,
                        round.sentAt,
                        granted.session(),
                        leases,
                        scheduler,
                        this::forget,
                        this::wake);
                held.put(lease, round);
                leases.began();
                LeaseHandle handle = handle(lease, waiter);
                lease.assign(handle, waiter.options);
                admit(waiter, lease, handle);
            }
        }
        won.forEachRemaining(unused -> later(() -> leases.withdraw(request, unused)));
        if (late) {
            endOverdue(
                    waiter -> true,
                    "",
                    new LockUnavailableException("Redis granted it only after the lease had run out"));
        }
    }

    private LeaseHandle handle(RenewingLease lease, Waiter waiter) {
        return new LeaseHandle(lease, this::finish, scheduler, callbacks, waiter.options, waiter.askedAt, waiter.token);
    }

    @GuardedBy("this")
    private void admit(Waiter waiter, RenewingLease lease, LeaseHandle handle) {
        remove(waiter);
        later(() -> {
            if (!waiter.complete(List.of(handle))) {
                handle.abandon();
            } else if (registry.isClosed()) {
                lease.lose(RenewingLease.CLOSED);
            } else {
                lease.watch();
            }
        });
    }

    /** The lease was lost, so it no longer blocks the queue. */
    private void forget(RenewingLease lease) {
        update(() -> drop(lease));
    }

    private synchronized void drop(RenewingLease lease) {
        if (held.remove(lease) != null) {
            leases.ended();
        }
    }

    private static <T> @Nullable T first(Set<T> ordered) {
        return ordered.isEmpty() ? null : ordered.iterator().next();
    }

    private synchronized void becomeOverdue(Waiter waiter) {
        if (waiter.queued) {
            waiter.overdueSince = scheduler.now();
            overdue.add(waiter);
            waiter.timer = at(waiter.answerBy, () -> fail(waiter, Failures.noAnswer(key, waiter.commandTimeout)));
            if (!asking) {
                stopResting();
            }
        }
    }

    /** Ends overdue waits, as busy or with the failure. */
    @GuardedBy("this")
    private void endOverdue(Predicate<Waiter> which, String holder, @Nullable LockUnavailableException failure) {
        if (overdue.isEmpty()) {
            return;
        }
        for (Waiter waiter : overdue.stream().filter(which).toList()) {
            if (failure != null) {
                fail(waiter, Failures.unavailable(key, failure));
            } else if (scheduler.now() < waiter.deadline) {
                fail(waiter, Failures.shuttingDown(key));
            } else {
                remove(waiter);
                waiter.holder = holder;
                later(() -> waiter.complete(List.of()));
            }
        }
    }

    private void fail(Waiter waiter, LockException failure) {
        if (remove(waiter)) {
            later(() -> waiter.completeExceptionally(failure));
        }
    }

    private synchronized boolean remove(Waiter waiter) {
        if (!waiter.queued) {
            return false;
        }
        waiter.queued = false;
        waiters.remove(waiter);
        if (waiter.isOverdue()) {
            overdue.remove(waiter);
        }
        if (waiter.timer != null) {
            waiter.timer.cancel();
        }
        return true;
    }

    @GuardedBy("this")
    private void restFor(long nanos) {
        if (!waiters.isEmpty()) {
            rest = at(scheduler.now() + nanos, this::stopResting);
        }
    }

    private synchronized void stopResting() {
        wokenWhileAsking = true;
        if (rest != null) {
            rest.cancel();
            rest = null;
        }
    }

    private Scheduler.Timer at(long nanos, Runnable event) {
        return scheduler.at(nanos, () -> update(event));
    }

    private synchronized void later(Runnable effect) {
        if (effects == null) {
            effects = new ArrayList<>(2);
        }
        effects.add(effect);
    }
}

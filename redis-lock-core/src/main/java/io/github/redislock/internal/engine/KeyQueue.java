package io.github.redislock.internal.engine;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.redislock.LockException;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.internal.engine.LockStore.Busy;
import io.github.redislock.internal.engine.LockStore.Granted;
import io.github.redislock.internal.engine.LockStore.Verdict;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/**
 * The waiters and grants of one key in this process: the one wait loop.
 *
 * <p>A line with waiters is in one of three states. It is <em>blocked</em> while this process holds the mutex,
 * <em>asking</em> while its one request is with Redis, and otherwise <em>resting</em> until a wake-up or its timer. A
 * waiter past its deadline is <em>overdue</em>: it stays until there is evidence, so that "busy" is never a guess. A
 * line with no waiter, grant or request retires, and a newcomer makes a new one.
 *
 * <p>Every event goes through {@link #update}: it changes state under the monitor, and what it wants done outside
 * (commands, completing futures) runs afterwards. So no two lines' monitors are ever held together.
 */
@RequiredArgsConstructor
final class KeyQueue {

    private static final long RETRY_NANOS = MILLISECONDS.toNanos(100);

    final LockEngine engine;
    final String key;

    private final Set<Waiter> waiters = new LinkedHashSet<>(2);
    private final Set<Waiter> overdue = new LinkedHashSet<>(2);
    private final Set<RenewingLease> grants = new LinkedHashSet<>(2);
    private @Nullable List<Runnable> effects;
    private Scheduler.@Nullable Timer rest;
    private @Nullable Kind queuedInRedisAs;
    private @Nullable EarlyWake earlyWake;
    private boolean asking;
    private boolean wokenWhileAsking;
    private boolean retired;

    /** Returns false if the line has retired, and so did not take the waiter. */
    boolean join(Waiter waiter) {
        boolean[] joined = {false};
        update(() -> {
            joined[0] = true;
            waiter.queued = true;
            waiters.add(waiter);
            if (engine.closed()) {
                fail(waiter, Failures.shuttingDown(key));
            } else if (engine.draining() || engine.scheduler().now() >= waiter.deadline) {
                becomeOverdue(waiter);
            } else {
                waiter.timer = at(waiter.deadline, () -> becomeOverdue(waiter));
            }
        });
        return joined[0];
    }

    void withdraw(Waiter waiter) {
        update(() -> remove(waiter));
    }

    void wake() {
        update(this::stopResting);
    }

    /** Fails those who are waiting. An overdue waiter is only awaiting an answer, and may still get it. */
    void dismissWaiters() {
        update(() -> List.copyOf(waiters).stream()
                .filter(waiter -> engine.closed() || !waiter.isOverdue())
                .forEach(waiter -> fail(waiter, Failures.shuttingDown(key))));
    }

    /** Ends a hold cleanly: passes its grant to the next waiter of the turn, or else gives it back to Redis. */
    CompletableFuture<Boolean> finish(RenewingLease grant, long lingerNanos) {
        CompletableFuture<Boolean> stillOwned = new CompletableFuture<>();
        boolean live = update(() -> {
            Waiter next = first(waiters);
            LeaseHandle hold = lingerNanos <= 0 && next != null && next.turn == grant.turn
                    ? new LeaseHandle(grant, next.options, next.token)
                    : null;
            if (hold != null && grant.handOver(hold)) {
                admit(requireNonNull(next), grant, hold);
                later(() -> stillOwned.complete(true));
                if (earlyWake != null
                        && earlyWake.dueAfterHandOver(engine.scheduler().now())) {
                    later(() -> engine.store().wakeNext(key));
                }
            } else {
                drop(grant);
                stopResting();
                later(() -> grant.giveBack(lingerNanos, stillOwned));
            }
        });
        if (!live) {
            grant.giveBack(lingerNanos, stillOwned);
        }
        return stillOwned;
    }

    /** The grant was lost, so it no longer blocks the line. */
    void forget(RenewingLease grant) {
        update(() -> drop(grant));
    }

    synchronized List<RenewingLease> grants() {
        return List.copyOf(grants);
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
        if (toRun != null && asked && toRun.size() > 1) {
            // Typically a release and the next take. As one script they cost one round trip.
            engine.store().together(() -> toRun.forEach(Runnable::run));
        } else if (toRun != null) {
            toRun.forEach(Runnable::run);
        }
        return true;
    }

    private void advance() {
        if (asking) {
            return;
        }
        RenewingLease held = first(grants);
        boolean blocked = held != null && held.turn.options.kind() == Kind.MUTEX;
        if (blocked) {
            endOverdue(waiter -> true, null);
        } else if (rest == null && engine.isFull()) {
            List.copyOf(waiters).forEach(waiter -> fail(waiter, Failures.overloaded(key)));
        }
        Waiter first = first(waiters);
        Kind queuedAs = queuedInRedisAs;
        if (queuedAs != null && (first == null || first.options.kind() != queuedAs)) {
            queuedInRedisAs = null;
            stopResting();
            later(() -> engine.store().leave(key, queuedAs));
        }
        if (first == null) {
            stopResting();
            if (grants.isEmpty()) {
                retired = true;
                engine.lines().remove(key, this);
            }
        } else if (!blocked && rest == null) {
            ask(first.options);
        }
    }

    private void ask(LockOptions options) {
        asking = true;
        wokenWhileAsking = false;
        AcquireRound turn = new AcquireRound(options, engine.scheduler().now());
        List<Waiter> members = turn.members(waiters);
        boolean stay = waiters.size() > overdue.size();
        later(() -> engine.store()
                .take(key, options, members.size(), stay)
                .whenComplete((verdict, failure) -> update(() -> answered(turn, members, stay, verdict, failure))));
    }

    private void answered(
            AcquireRound turn,
            List<Waiter> members,
            boolean stay,
            @Nullable Verdict verdict,
            @Nullable Throwable failure) {
        asking = false;
        if (verdict instanceof Granted granted) {
            // Only a process that had to queue has reason to think that another is waiting now.
            earlyWake = queuedInRedisAs == Kind.MUTEX
                    ? new EarlyWake(turn.sentAt, engine.scheduler().now(), members.size())
                    : null;
            queuedInRedisAs = null;
            seat(turn, members, granted);
        } else if (verdict instanceof Busy busy) {
            queuedInRedisAs = stay ? turn.options.kind() : null;
            // With nobody left waiting, this answer is no evidence for a caller that the request did not speak for.
            endOverdue(waiter -> stay || turn.spokeFor(waiter), null);
            if (stay && !wokenWhileAsking) {
                restFor(MILLISECONDS.toNanos(busy.retryMillis()));
            }
        } else if (Futures.cause(requireNonNull(failure)) instanceof LockUnavailableException unavailable) {
            endOverdue(waiter -> true, unavailable);
            restFor(RETRY_NANOS);
        } else {
            members.forEach(waiter -> fail(waiter, Failures.refused(Futures.cause(failure))));
        }
    }

    private void seat(AcquireRound turn, List<Waiter> members, Granted granted) {
        boolean late = engine.scheduler().now()
                >= turn.sentAt + LockOptions.lessMargin(Math.min(turn.options.leaseNanos(), engine.believableNanos()));
        Iterator<String> owners = granted.owners().iterator();
        long token = granted.firstToken();
        for (Waiter waiter : late ? List.<Waiter>of() : members) {
            waiter.turn = turn;
            waiter.token = token++;
            if (waiter.queued && owners.hasNext()) {
                RenewingLease grant = new RenewingLease(this, turn, owners.next());
                grants.add(grant);
                engine.leases().incrementAndGet();
                LeaseHandle hold = new LeaseHandle(grant, waiter.options, waiter.token);
                grant.assign(hold);
                admit(waiter, grant, hold);
            }
        }
        owners.forEachRemaining(
                unused -> later(() -> new RenewingLease(this, turn, unused).giveBack(0, new CompletableFuture<>())));
        if (late) {
            endOverdue(
                    waiter -> true, new LockUnavailableException("Redis granted it only after the lease had run out"));
        }
    }

    private void admit(Waiter waiter, RenewingLease grant, LeaseHandle hold) {
        remove(waiter);
        later(() -> {
            if (waiter.complete(List.of(hold))) {
                grant.watch();
            } else {
                hold.abandon();
            }
        });
    }

    private void drop(RenewingLease grant) {
        if (grants.remove(grant)) {
            engine.leases().decrementAndGet();
        }
    }

    private static <T> @Nullable T first(Set<T> ordered) {
        return ordered.isEmpty() ? null : ordered.iterator().next();
    }

    private void becomeOverdue(Waiter waiter) {
        if (waiter.queued) {
            waiter.overdueSince = engine.scheduler().now();
            overdue.add(waiter);
            waiter.timer = at(waiter.answerBy, () -> fail(waiter, Failures.noAnswer(key, engine.settings())));
            if (!asking) {
                stopResting();
            }
        }
    }

    /** Ends overdue waits, as busy or with the failure. */
    private void endOverdue(Predicate<Waiter> which, @Nullable LockUnavailableException failure) {
        if (overdue.isEmpty()) {
            return;
        }
        for (Waiter waiter : overdue.stream().filter(which).toList()) {
            if (failure != null) {
                fail(waiter, Failures.unavailable(key, failure));
            } else if (engine.scheduler().now() < waiter.deadline) {
                fail(waiter, Failures.shuttingDown(key));
            } else {
                remove(waiter);
                later(() -> waiter.complete(List.of()));
            }
        }
    }

    private void fail(Waiter waiter, LockException failure) {
        if (remove(waiter)) {
            later(() -> waiter.completeExceptionally(failure));
        }
    }

    private boolean remove(Waiter waiter) {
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

    private void restFor(long nanos) {
        if (!waiters.isEmpty()) {
            rest = at(engine.scheduler().now() + nanos, this::stopResting);
        }
    }

    private void stopResting() {
        wokenWhileAsking = true;
        if (rest != null) {
            rest.cancel();
            rest = null;
        }
    }

    private Scheduler.Timer at(long nanos, Runnable event) {
        return engine.scheduler().at(nanos, () -> update(event));
    }

    private void later(Runnable effect) {
        if (effects == null) {
            effects = new ArrayList<>(2);
        }
        effects.add(effect);
    }
}

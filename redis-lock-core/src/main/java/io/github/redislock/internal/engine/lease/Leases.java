package io.github.redislock.internal.engine.lease;

import io.github.redislock.Limits;
import io.github.redislock.LockSettings;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.internal.concurrent.Futures;
import io.github.redislock.internal.concurrent.Periods;
import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.store.AcquireResult;
import io.github.redislock.internal.store.InDoubtException;
import io.github.redislock.internal.store.LeaseId;
import io.github.redislock.internal.store.LockStore;
import io.github.redislock.internal.store.Mode;
import io.github.redislock.internal.store.Ownership;
import io.github.redislock.internal.store.Renewal;
import io.github.redislock.internal.store.Take;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * Obtains, extends and gives back the leases of one process, and counts them. No command is left half done: a take
 * that got no answer is withdrawn, and a release is retried.
 */
public final class Leases {

    /** At the default lease, two small cores can catch up with this many renewals after a stall of several seconds. */
    public static final int LIMIT = 120_000;

    /** The length of such a lease is not known, so the retries need a limit of their own. */
    private static final long DISOWN_NANOS = Duration.ofMinutes(5).toNanos();

    private final LockStore store;
    private final Scheduler scheduler;
    private final ReleaseRetrier releases;

    private final long usualNanos;
    private final long maxHoldNanos;
    private final long answerNanos;
    private final SizeDisputes disputes;
    private final AtomicInteger count = new AtomicInteger();

    public Leases(LockSettings settings, LockStore store, Scheduler scheduler, ReleaseRetrier releases) {
        this.store = store;
        this.scheduler = scheduler;
        this.releases = releases;
        this.disputes = new SizeDisputes(scheduler);
        this.usualNanos = settings.lease().toNanos();
        this.answerNanos = Periods.answerNanos(settings);
        Duration maxHold = settings.maxHold();
        this.maxHoldNanos = maxHold == null ? 0 : maxHold.toNanos();
    }

    /** Yields what {@code then} makes of the result or the failure. */
    public <T> CompletableFuture<T> take(
            Take request, BiFunction<@Nullable AcquireResult, @Nullable Throwable, T> then) {
        return releases.awaiting(() -> store.take(request).handle((result, failure) -> {
            if (failure == null) {
                disputes.note(request, result.otherSize());
            } else if (Futures.cause(failure) instanceof InDoubtException) {
                request.leases(request.mostLeases()).forEach(lease -> withdraw(request, lease));
            }
            return then.apply(result, failure);
        }));
    }

    /** Gives back a lease that no caller will get. */
    public void withdraw(Take request, LeaseId lease) {
        giveBack(lease, Limits.nanos("lease", Duration.ofMillis(request.leaseMillis())), 0);
    }

    /** Gives back a mutex that a release may have granted to a request which nobody is waiting on any more. */
    public void disown(String key, String owner) {
        giveBack(new LeaseId(key, Mode.MUTEX, owner), DISOWN_NANOS, 0);
    }

    CompletableFuture<Ownership> renew(Renewal request) {
        return store.renew(request);
    }

    /** Fails a caller's future if the store has not answered within the command timeout. */
    void bound(CompletableFuture<?> answer) {
        Scheduler.Timer limit = scheduler.after(
                answerNanos,
                () -> answer.completeExceptionally(new LockUnavailableException("Redis did not confirm it in time")));
        answer.whenComplete((done, failure) -> limit.cancel());
    }

    /** Releases the key, or leaves it to expire at {@code keepUntil} if that is still to come. */
    CompletableFuture<Ownership> giveBack(LeaseId held, long leaseNanos, long keepUntil) {

        return releases.send(new ReleaseRetrier.Release(
                held,
                scheduler.now() + leaseNanos,
                true,
                () -> keepUntil > scheduler.now()
                        ? store.renew(new Renewal(held, Renewal.Purpose.LEAVE_TO_EXPIRE, keepUntil, 0, false))
                        : store.release(held)));
    }

    /** Returns the configured lease. A longer one is renewed or checked just as often, so its holder hears as soon of a loss. */
    long usualNanos() {
        return usualNanos;
    }

    /** Returns for how long a holder on these options may keep its lease, or zero for ever. */
    long maxHoldNanos(LockOptions options) {
        return options.maxHoldNanos() > 0 || !options.renewing() ? options.maxHoldNanos() : maxHoldNanos;
    }

    public void began() {
        count.incrementAndGet();
    }

    public void ended() {
        count.decrementAndGet();
    }

    public int count() {
        return count.get();
    }

    public boolean isFull() {
        return count.get() >= LIMIT;
    }
}

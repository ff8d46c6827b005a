package io.github.redislock.internal.engine.lease;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.internal.concurrent.Futures;
import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.store.Ownership;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;

/**
 * Retries releases and withdrawals in the background, so that an outage orphans no key. An outage costs little however
 * long it lasts: a few are tried at a time, and more only as those succeed.
 */
@Slf4j
@RequiredArgsConstructor
public final class ReleaseRetrier {

    /**
     * A command that frees a key.
     *
     * @param id equal for two releases of which the later would do for both
     * @param until when to give up
     * @param known whether this process took the lock itself, as opposed to being told an id by a caller
     */
    public record Release(Object id, long until, boolean known, Supplier<CompletableFuture<Ownership>> command) {}

    static final int MAX_UNKNOWN = 10_000;
    static final int MAX_WAITING = MAX_UNKNOWN + Leases.LIMIT;

    private static final long RETRY_NANOS = MILLISECONDS.toNanos(100);
    private static final int MIN_ROUND = 16;
    private static final int MAX_ROUND = 2048;

    private final Scheduler scheduler;
    private final AtomicInteger pending = new AtomicInteger();

    @GuardedBy("this")
    private final Map<Object, Release> waiting = new LinkedHashMap<>();

    private volatile @Nullable CompletableFuture<Void> settled;

    @GuardedBy("this")
    private int unknown;

    @GuardedBy("this")
    private boolean retrying;

    @GuardedBy("this")
    private boolean overflowed;

    /** Sends the release until Redis answers, and returns the first attempt. */
    public CompletableFuture<Ownership> send(Release release) {
        pending.incrementAndGet();
        return attempt(release);
    }

    /** Counts a request as pending too, since what it wins may have to be released. */
    <T> CompletableFuture<T> awaiting(Supplier<CompletableFuture<T>> request) {
        pending.incrementAndGet();
        return request.get().whenComplete((result, failure) -> finished());
    }

    /** Waits a while for what is pending, as the last step before the connections close. */
    public void settle(Duration limit) {
        CompletableFuture<Void> done = new CompletableFuture<>();
        settled = done;
        if (pending.get() > 0) {
            // Not on the scheduler, which has stopped if the lock is closed already.
            done.completeOnTimeout(null, limit.toNanos(), NANOSECONDS).join();
        }
    }

    private CompletableFuture<Ownership> attempt(Release release) {
        CompletableFuture<Ownership> answer = release.command().get();
        answer.whenComplete((done, failure) -> {
            boolean unanswered = failure != null && Futures.cause(failure) instanceof LockUnavailableException;
            if (!unanswered || scheduler.now() >= release.until() || !keep(release)) {
                finished();
            }
        });
        return answer;
    }

    /** Returns false if it is not kept, or takes the place of one that was. */
    private synchronized boolean keep(Release release) {
        Release twin = waiting.get(release.id());
        if (twin != null) {
            // The later one, because a release spares a lock that was taken after it was asked for.
            Release later = twin.until() > release.until() ? twin : release;
            waiting.put(twin.id(), new Release(twin.id(), later.until(), twin.known(), later.command()));
            return false;
        } else if (waiting.size() >= MAX_WAITING || (!release.known() && unknown >= MAX_UNKNOWN)) {
            if (!overflowed) {
                scheduler.soon(
                        () -> log.warn("Too many releases are waiting for Redis. Further locks are left to expire"));
            }
            overflowed = true;
            return false;
        }
        waiting.put(release.id(), release);
        unknown += release.known() ? 0 : 1;
        if (!retrying) {
            retrying = true;
            scheduler.at(scheduler.now() + RETRY_NANOS, () -> retry(MIN_ROUND));
        }
        return true;
    }

    private void retry(int size) {
        List<CompletableFuture<Ownership>> round =
                take(size).stream().map(this::attempt).toList();
        if (!round.isEmpty()) {
            CompletableFuture.allOf(round.toArray(CompletableFuture<?>[]::new)).whenComplete((done, failure) -> {
                // In a Cluster, one shard may be down while the releases for the others go through.
                long answered = round.stream()
                        .filter(one -> !one.isCompletedExceptionally())
                        .count();
                int next = (int) Math.min(MAX_ROUND, MIN_ROUND + 4 * answered);
                scheduler.at(scheduler.now() + (failure == null ? 0 : RETRY_NANOS), () -> retry(next));
            });
        }
    }

    private synchronized List<Release> take(int size) {
        List<Release> round = new ArrayList<>();
        for (Iterator<Release> oldest = waiting.values().iterator(); oldest.hasNext() && round.size() < size; ) {
            Release release = oldest.next();
            oldest.remove();
            unknown -= release.known() ? 0 : 1;
            if (scheduler.now() < release.until()) {
                round.add(release);
            } else {
                finished();
            }
        }
        retrying = !round.isEmpty();
        overflowed &= retrying;
        return round;
    }

    private void finished() {
        CompletableFuture<Void> done = pending.decrementAndGet() == 0 ? settled : null;
        if (done != null) {
            done.complete(null);
        }
    }
}

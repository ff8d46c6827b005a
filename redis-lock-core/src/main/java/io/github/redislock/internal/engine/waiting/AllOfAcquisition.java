package io.github.redislock.internal.engine.waiting;

import io.github.redislock.Limits;
import io.github.redislock.LockException;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.engine.lease.Failures;
import io.github.redislock.internal.engine.lease.HandleGroup;
import io.github.redislock.internal.engine.lease.LeaseHandle;
import io.github.redislock.internal.engine.lease.LockOptions;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/**
 * Takes several keys through their ordinary queues. It tries all the missing keys at once; if one is busy it keeps only
 * those that sort before it, waits for that one, and tries the rest again. Everyone waits only for a key above all
 * that they hold, so no cycle can form among such calls.
 *
 * <p>One step runs at a time, each started by the end of the last, so {@code held} needs no lock.
 */
@RequiredArgsConstructor
final class AllOfAcquisition extends Wait {

    /** Joins the queue of one key. */
    interface Queues {

        Wait enqueue(String key, LockOptions options, long deadline, long answerBy);
    }

    /** The requests that are out, and what was held when they were made. */
    private record Step(List<Wait> waits, @Nullable String awaitedKey, List<LeaseHandle> held) {}

    private final Queues queues;
    private final Scheduler scheduler;
    private final List<String> keys;
    private final LockOptions options;
    private final long deadline;
    private final long answerBy;

    private final List<LeaseHandle> held = new ArrayList<>();
    private volatile Step step = new Step(List.of(), null, List.of());
    private volatile @Nullable LockException givenUp;

    Wait start() {
        whenComplete((handles, failure) -> cancelStep());
        request(keys, scheduler.now());
        return this;
    }

    @Override
    public @Nullable String awaitedKey() {
        return step.awaitedKey();
    }

    @Override
    public List<LeaseHandle> wonSoFar() {
        return step.held();
    }

    @Override
    public void giveUp(LockException reason) {
        givenUp = reason;
        cancelStep();
    }

    private void request(List<String> wanted, long until) {
        // Renewed whatever the caller's options, or the first keys could expire during the wait for the last.
        LockOptions interim = options.withRenewing(true).withMaxHoldNanos(Limits.MAX_PERIOD.toNanos());
        List<Wait> waits = wanted.stream()
                .map(key -> queues.enqueue(key, interim, until, answerBy))
                .toList();
        boolean waiting = until == deadline;
        step = waiting ? new Step(waits, wanted.get(0), List.copyOf(held)) : new Step(waits, null, List.of());
        if (isDone() || givenUp != null) {
            cancelStep();
        }
        CompletableFuture.allOf(waits.toArray(CompletableFuture<?>[]::new))
                .whenComplete((done, failure) -> collect(waits, waiting));
    }

    private void collect(List<Wait> waits, boolean waited) {
        List<LeaseHandle> surplus = new ArrayList<>();
        Wait missed = null;
        for (Wait wait : waits) {
            List<LeaseHandle> won = wait.isCompletedExceptionally() ? List.of() : wait.join();
            (missed == null ? held : surplus).addAll(won);
            if (won.isEmpty() && missed == null) {
                missed = wait;
            }
        }
        boolean timeLeft = scheduler.now() < deadline;
        LockException reason = givenUp;
        if (isDone() || reason != null || (missed != null && (waited || !timeLeft))) {
            held.addAll(surplus);
            holder = missed == null ? "" : missed.holder;
            end(reason != null ? Wait.refused(reason) : missed == null ? this : missed);
        } else if (missed != null) {
            HandleGroup.abandon(surplus);
            request(List.of(keys.get(held.size())), deadline);
        } else if (held.size() < keys.size()) {
            request(keys.subList(held.size(), keys.size()), scheduler.now());
        } else if (held.stream().allMatch(LeaseHandle::isHeld)) {
            held.forEach(handle -> handle.begin(options));
            if (!complete(List.copyOf(held))) {
                HandleGroup.abandon(held);
            }
        } else if (timeLeft) {
            HandleGroup.abandon(held);
            held.clear();
            request(keys, scheduler.now());
        } else {
            end(Wait.refused(Failures.unavailable(
                    keys.get(0), new LockUnavailableException("one key was lost while another was awaited"))));
        }
    }

    /** Reports {@code outcome} once the keys are back, so that a failed attempt is seen to hold nothing. */
    private void end(Wait outcome) {
        Runnable report = () -> outcome.whenComplete((none, failure) -> {
            if (failure == null) {
                complete(List.of());
            } else {
                completeExceptionally(failure);
            }
        });
        Scheduler.Timer bound = scheduler.at(answerBy, report);
        HandleGroup.abandon(held).whenComplete((done, failure) -> {
            bound.cancel();
            report.run();
        });
    }

    private void cancelStep() {
        step.waits().forEach(wait -> wait.cancel(false));
    }
}

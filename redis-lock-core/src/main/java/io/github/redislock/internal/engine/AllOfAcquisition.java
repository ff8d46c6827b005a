package io.github.redislock.internal.engine;

import io.github.redislock.LockUnavailableException;
import io.github.redislock.internal.concurrent.Scheduler;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import lombok.RequiredArgsConstructor;

/**
 * Takes several keys through their ordinary queues. It tries all the missing keys at once; if one is busy it keeps only
 * those that sort before it, waits for that one, and tries the rest again. Everyone waits only for a key above all
 * that they hold, so no cycle can form.
 *
 * <p>One step runs at a time, each started by the end of the last, so {@code held} needs no lock.
 */
@RequiredArgsConstructor
final class AllOfAcquisition {

    /** Joins the queue of one key. */
    interface Queues {

        CompletableFuture<List<LeaseHandle>> enqueue(String key, LockOptions options, long deadline, long answerBy);
    }

    private final Queues queues;
    private final Scheduler scheduler;
    private final List<String> keys;
    private final LockOptions options;
    private final long deadline;
    private final long answerBy;

    private final CompletableFuture<List<LeaseHandle>> result = new CompletableFuture<>();
    private final List<LeaseHandle> held = new ArrayList<>();
    private volatile List<CompletableFuture<List<LeaseHandle>>> step = List.of();

    CompletableFuture<List<LeaseHandle>> start() {
        result.whenComplete((handles, failure) -> cancelStep());
        request(keys, scheduler.now());
        return result;
    }

    private void request(List<String> wanted, long until) {
        // Renewed whatever the caller's options, or the first keys could expire during the wait for the last.
        LockOptions interim = options.withRenewing(true);
        List<CompletableFuture<List<LeaseHandle>>> waits = wanted.stream()
                .map(key -> queues.enqueue(key, interim, until, answerBy))
                .toList();
        step = waits;
        if (result.isDone()) {
            cancelStep();
        }
        CompletableFuture.allOf(waits.toArray(CompletableFuture<?>[]::new))
                .whenComplete((done, failure) -> collect(waits, until == deadline));
    }

    private void collect(List<CompletableFuture<List<LeaseHandle>>> waits, boolean waited) {
        List<LeaseHandle> surplus = new ArrayList<>();
        CompletableFuture<List<LeaseHandle>> missed = null;
        for (CompletableFuture<List<LeaseHandle>> wait : waits) {
            List<LeaseHandle> won = wait.isCompletedExceptionally() ? List.of() : wait.join();
            (missed == null ? held : surplus).addAll(won);
            if (won.isEmpty() && missed == null) {
                missed = wait;
            }
        }
        boolean timeLeft = scheduler.now() < deadline;
        if (result.isDone() || (missed != null && (waited || !timeLeft))) {
            held.addAll(surplus);
            giveUp(missed == null ? result : missed);
        } else if (missed != null) {
            HandleGroup.abandon(surplus);
            request(List.of(keys.get(held.size())), deadline);
        } else if (held.size() < keys.size()) {
            request(keys.subList(held.size(), keys.size()), scheduler.now());
        } else if (held.stream().allMatch(LeaseHandle::isHeld)) {
            held.forEach(handle -> handle.begin(options));
            if (!result.complete(List.copyOf(held))) {
                HandleGroup.abandon(held);
            }
        } else if (timeLeft) {
            HandleGroup.abandon(held);
            held.clear();
            request(keys, scheduler.now());
        } else {
            giveUp(CompletableFuture.failedFuture(Failures.unavailable(
                    keys.get(0), new LockUnavailableException("one key was lost while another was awaited"))));
        }
    }

    /** Reports {@code outcome} once the keys are back, so that a failed attempt is seen to hold nothing. */
    private void giveUp(CompletableFuture<List<LeaseHandle>> outcome) {
        Runnable report = () -> outcome.whenComplete((none, failure) -> {
            if (failure == null) {
                result.complete(List.of());
            } else {
                result.completeExceptionally(failure);
            }
        });
        Scheduler.Timer bound = scheduler.at(answerBy, report);
        HandleGroup.abandon(held).whenComplete((done, failure) -> {
            bound.cancel();
            report.run();
        });
    }

    private void cancelStep() {
        step.forEach(wait -> wait.cancel(false));
    }
}

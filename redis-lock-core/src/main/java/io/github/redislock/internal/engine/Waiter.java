package io.github.redislock.internal.engine;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** One caller's place in a {@link KeyQueue}, whose monitor guards the fields. It yields one hold, or none if busy. */
@RequiredArgsConstructor
final class Waiter extends CompletableFuture<List<LeaseHandle>> {

    private final KeyQueue line;
    final LockOptions options;

    /** After this, the next sign of contention or failure ends the wait. */
    final long deadline;

    /** After this, the wait ends even though Redis has said nothing. */
    final long answerBy;

    boolean queued;
    long overdueSince = Long.MAX_VALUE;
    Scheduler.@Nullable Timer timer;

    /** The last turn that reserved a fencing token for this waiter, and that token. */
    @Nullable
    AcquireRound turn;

    long token;

    boolean isOverdue() {
        return overdueSince != Long.MAX_VALUE;
    }

    @Override
    public boolean cancel(boolean mayInterruptIfRunning) {
        boolean cancelled = super.cancel(mayInterruptIfRunning);
        if (cancelled) {
            line.withdraw(this);
        }
        return cancelled;
    }
}

package io.github.redislock.internal.engine.waiting;

import io.github.redislock.LockException;
import io.github.redislock.internal.concurrent.Identifiers;
import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.engine.lease.LockOptions;
import java.time.Duration;
import java.util.function.Consumer;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** One caller's place in a {@link KeyQueue}, whose monitor guards the fields. It yields one handle, or none if busy. */
@RequiredArgsConstructor
final class Waiter extends Wait {

    private final int hash = Identifiers.hashCodeForAnIdentity();
    private final String key;
    private final Consumer<Waiter> withdraw;
    final LockOptions options;

    /** After this, the next sign of contention or failure ends the wait. */
    final long deadline;

    /** After this, the wait ends even though Redis has said nothing. */
    final long answerBy;

    final Duration commandTimeout;

    long askedAt;
    boolean queued;
    long overdueSince = Long.MAX_VALUE;
    Scheduler.@Nullable Timer timer;

    /** The last round that reserved a fencing token for this waiter, and that token. */
    @Nullable
    AcquireRound round;

    long token;

    boolean isOverdue() {
        return overdueSince != Long.MAX_VALUE;
    }

    @Override
    public String awaitedKey() {
        return key;
    }

    @Override
    public void giveUp(LockException reason) {
        if (completeExceptionally(reason)) {
            withdraw.accept(this);
        }
    }

    @Override
    public boolean cancel(boolean mayInterruptIfRunning) {
        boolean cancelled = super.cancel(mayInterruptIfRunning);
        if (cancelled) {
            withdraw.accept(this);
        }
        return cancelled;
    }

    @Override
    public int hashCode() {
        return hash;
    }
}

package io.github.redislock.internal.engine.waiting;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.redislock.internal.engine.lease.LockOptions;
import io.github.redislock.internal.store.Kind;
import io.github.redislock.internal.store.Take;
import java.util.ArrayList;
import java.util.List;

/**
 * One request to Redis, made for the waiters then at the front of a queue. What it wins may pass from one of them to
 * the next with no round trip. Later arrivals are not part of it, so other processes get their turn.
 */
final class AcquireRound {

    private static final int MAX_WAITERS = Take.TOKENS_BY_MESSAGE;
    private static final int MAX_READERS = 1024;
    private static final long MAX_NANOS = MILLISECONDS.toNanos(100);

    final LockOptions options;

    /** Read before the request is sent: Redis starts its countdown later, so ours errs short. */
    final long sentAt;

    private final long beganAt;

    AcquireRound(LockOptions options, long sentAt) {
        this(options, sentAt, sentAt);
    }

    private AcquireRound(LockOptions options, long sentAt, long beganAt) {
        this.options = options;
        this.sentAt = sentAt;

        this.beganAt = beganAt;
    }

    /** A grant by message is counted from the last request, some time before, which only a renewal makes up for. */
    Take.IfBusy wayToStay() {
        return options.mode().isMutex() && options.renewing() ? Take.IfBusy.STAY_FOR_A_GRANT : Take.IfBusy.STAY;
    }

    /** Returns the round that begins now, because a release has granted what this one asked for. */
    AcquireRound grantedByMessage(long now) {
        return new AcquireRound(options, sentAt, now);
    }

    /** Returns this round, counted from when its request really went out. */
    AcquireRound sentAt(long instant) {
        return instant > sentAt ? new AcquireRound(options, instant, Math.max(instant, beganAt)) : this;
    }

    /** Picks the leading waiters that one grant could serve. */
    List<Waiter> members(Iterable<Waiter> queue) {
        int limit = options.kind() == Kind.MUTEX ? MAX_WAITERS : Math.max(MAX_WAITERS, mostHolders());
        List<Waiter> members = new ArrayList<>(2);
        for (Waiter waiter : queue) {
            if (members.size() == limit || !waiter.options.interchangeable(options)) {
                break;
            }
            members.add(waiter);
        }
        return members;
    }

    /** Tells whether a lease that is counted from this request would not be due for renewal yet. */
    boolean isRecent(long now) {
        return now - sentAt < options.leaseNanos() / 3;
    }

    boolean spokeFor(Waiter overdue) {
        return overdue.overdueSince <= sentAt && overdue.options.kind() == options.kind();
    }

    boolean allowsHandOver(long now) {
        return now - beganAt < Math.min(MAX_NANOS, options.leaseNanos() / 3);
    }

    private int mostHolders() {
        return options.kind() == Kind.SHARED
                ? MAX_READERS
                : Math.min(options.mode().permits(), MAX_READERS)
                        / options.mode().taken();
    }
}

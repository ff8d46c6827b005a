package io.github.redislock.internal.transport;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.transport.primary.ConnectionSupervisor;
import io.github.redislock.internal.transport.primary.Policy;
import io.github.redislock.internal.transport.primary.PrimaryConnection;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/**
 * The operations for one primary that are waiting or in flight. It decides what may go out next, and ends each
 * operation by its deadline, wherever that then is.
 *
 * <p>When a connection is lost, what was sent on it may still arrive. Nothing more goes out until those batches have
 * {@linkplain Batch#expiresAt expired}, so a late copy can never land behind a later command.
 */
@RequiredArgsConstructor
final class Backlog {

    private static final String CLOSED = "the RedisLock is closed";
    private static final int MAX_IN_FLIGHT = 2;
    private static final int MAX_BATCH = 128;

    /** A sweep visits every operation, so they are spaced out. {@code Periods.answerNanos} leaves room for this. */
    private static final long SWEEP_GAP_NANOS = MILLISECONDS.toNanos(10);

    private final Scheduler scheduler;
    private final Policy policy;
    private final ConnectionSupervisor supervisor;

    /** Gives the operations that have been answered, but not judged yet. */
    private final Supplier<Stream<Operation>> unjudged;

    @GuardedBy("this")
    private final OperationQueue queue = new OperationQueue();

    @GuardedBy("this")
    private final List<Batch> inFlight = new ArrayList<>(MAX_IN_FLIGHT);

    @GuardedBy("this")
    private long quietUntil;

    @GuardedBy("this")
    private long sweepAt = Long.MAX_VALUE;

    @GuardedBy("this")
    private boolean closed;

    synchronized void add(Operation operation) {
        queue.add(operation);
        sweepBy(operation.deadline);
    }

    synchronized void putBack(List<Operation> operations) {
        queue.putBack(operations);
        operations.forEach(operation -> sweepBy(operation.deadline));
    }

    /** Fails the waiting operations that match. */
    void fail(Predicate<Operation> which, String reason) {
        List<Operation> failed;
        synchronized (this) {
            failed = queue.remove(which);
        }
        Operation.failAll(failed, reason);
    }

    void close() {
        synchronized (this) {
            closed = true;
        }
        fail(operation -> true, CLOSED);
    }

    synchronized boolean hasWork() {
        return hasWork(supervisor.primary());
    }

    /** Takes the next batch, if there is one. Operations that must not be sent are failed by {@code refusals}. */
    synchronized @Nullable Batch nextBatch(List<Runnable> refusals) {
        PrimaryConnection primary = supervisor.primary();
        if (!hasWork(primary)) {
            return null;
        }
        long now = scheduler.now();
        long graceMillis = supervisor.trust.graceLeft(NANOSECONDS.toMillis(now));
        List<Operation> operations = new ArrayList<>();
        while (!queue.isEmpty() && mayJoin(operations, queue.first())) {
            Operation next = queue.removeFirst();
            String refusal = refusal(next, now, graceMillis);
            if (refusal == null) {
                operations.add(next);
            } else {
                refusals.add(() -> next.fail(refusal));
            }
        }
        if (primary == null || operations.isEmpty()) {
            return null;
        }
        Batch batch = new Batch(
                primary, operations, scheduler.now(), Math.max(policy.minimumAcks(), supervisor.trust.acksWanted()));
        inFlight.add(batch);
        return batch;
    }

    /** Returns false if the batch has been given up already. */
    synchronized boolean answered(Batch batch) {
        return inFlight.remove(batch);
    }

    /** Takes a batch back that will never be answered, and has {@code resume} run when more may be sent. */
    synchronized void unanswered(Batch batch, Runnable resume) {
        if (inFlight.remove(batch)) {
            batch.operations.forEach(operation -> operation.inDoubt = true);
            quietUntil = Math.max(quietUntil, batch.expiresAt);
            scheduler.at(quietUntil, resume);
            putBack(batch.operations);
        }
    }

    /** Takes back all that was sent on a connection, keeping its order. */
    synchronized void unanswered(PrimaryConnection broken, Runnable resume) {
        for (int i = inFlight.size() - 1; i >= 0; i--) {
            if (inFlight.get(i).primary == broken) {
                unanswered(inFlight.get(i), resume);
            }
        }
    }

    /** What was sent to another server is refused by this one, which lacks its script. */
    synchronized void serverReplaced() {
        quietUntil = 0;
    }

    @GuardedBy("this")
    private boolean hasWork(@Nullable PrimaryConnection primary) {
        if (queue.isEmpty() || closed) {
            return !queue.isEmpty();
        }
        return primary != null
                && inFlight.size() < MAX_IN_FLIGHT
                && (inFlight.isEmpty() || inFlight.get(0).primary == primary)
                && scheduler.now() >= quietUntil;
    }

    private static boolean mayJoin(List<Operation> batch, Operation next) {
        return batch.isEmpty() || (batch.size() < MAX_BATCH && !next.alone && !batch.get(0).alone);
    }

    /** Returns why the operation must not be sent, or null. */
    @GuardedBy("this")
    private @Nullable String refusal(Operation operation, long now, long graceMillis) {
        if (closed) {
            return CLOSED;
        } else if (graceMillis > 0 && operation.promise == Operation.Promise.GRANT) {
            return Policy.inGrace(graceMillis);
        }
        return now < operation.deadline ? null : policy.noAnswer();
    }

    private synchronized void sweepBy(long deadline) {
        if (deadline < sweepAt) {
            sweepAt = deadline;
            scheduler.at(deadline, () -> sweep(deadline));
        }
    }

    /** One timer serves all operations, so that a call that is answered in time costs no scheduling. */
    private void sweep(long due) {
        List<Operation> expired;
        List<Batch> silent;
        synchronized (this) {
            if (due != sweepAt) {
                return;
            }
            long now = scheduler.now();
            expired = takeExpired(now);
            // Longer than a batch's own WAIT and the one before it could explain.
            long silence = policy.commandTimeout().toNanos() / 5 * 4;
            silent = inFlight.stream()
                    .filter(batch -> now - batch.sentAt > silence)
                    .toList();
        }
        // Not left to the heartbeat, or a renewal's retry would be lost on the same dead connection.
        silent.forEach(batch -> supervisor.drop(batch.primary));
        Operation.failAll(expired, policy.noAnswer());
    }

    /** Also sets the timer for the first of those that remain. */
    @GuardedBy("this")
    private List<Operation> takeExpired(long now) {
        Predicate<Operation> late = operation -> now >= operation.deadline;
        List<Operation> expired = queue.remove(late);
        List<Operation> sent = Stream.concat(
                        inFlight.stream().flatMap(batch -> batch.operations.stream()), unjudged.get())
                .toList();
        sent.stream().filter(late).forEach(operation -> {
            operation.inDoubt = true;
            expired.add(operation);
        });
        sweepAt = Long.MAX_VALUE;
        Stream.concat(sent.stream().filter(late.negate()), queue.stream())
                .mapToLong(operation -> operation.deadline)
                .min()
                .ifPresent(first -> sweepBy(Math.max(first, now + SWEEP_GAP_NANOS)));
        return expired;
    }
}

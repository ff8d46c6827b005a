package io.github.redislock.internal.transport.batch;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.recovery.Clearance;
import io.github.redislock.internal.transport.primary.ConnectionSupervisor;
import io.github.redislock.internal.transport.primary.Layout;
import io.github.redislock.internal.transport.primary.Policy;
import io.github.redislock.internal.transport.primary.PrimaryConnection;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.LongStream;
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

    static final int MAX_BATCH = 128;
    private static final int HELD_BACK_A_MILLI = 25;

    /** Nothing else waits behind a replay, and everybody waits for it. */
    private static final int MAX_REPLAY_BATCH = 512;

    /** Through a factory, each script has a connection to itself. With few of those, a large batch would never be in time. */
    private static final long BATCH_NANOS = MILLISECONDS.toNanos(500);

    private static final int MIN_SCRIPTS = 8;

    /** A sweep visits every operation, so they are spaced out. {@code Periods.answerNanos} leaves room for this. */
    private static final long SWEEP_GAP_NANOS = MILLISECONDS.toNanos(10);

    private final Scheduler scheduler;
    private final Policy policy;
    private final ConnectionSupervisor supervisor;

    @GuardedBy("this")
    private final OperationQueue queue = new OperationQueue();

    /** Those that the session does not allow yet, in their order. */
    @GuardedBy("this")
    private final List<Operation> heldBack = new ArrayList<>();

    @GuardedBy("this")
    private final List<Batch> inFlight = new ArrayList<>();

    @GuardedBy("this")
    private @Nullable Clearance considered;

    @GuardedBy("this")
    private long consideredAt;

    @GuardedBy("this")
    private long quietUntil;

    @GuardedBy("this")
    private long scriptsThatFit = 2 * MIN_SCRIPTS;

    @GuardedBy("this")
    private long sweepAt = Long.MAX_VALUE;

    @GuardedBy("this")
    private boolean closed;

    /** Returns whether a batch could go out now. */
    synchronized boolean add(Operation operation) {
        queue.add(operation);
        sweepBy(operation.deadline);
        return hasWork(supervisor.primary());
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
            failed.addAll(remove(heldBack, which));
        }
        Operation.failAll(failed, reason);
    }

    /**
     * Lets the operations go on that are now allowed.
     *
     * @return those that are held back and belong {@code elsewhere}, which the caller must send there
     */
    synchronized List<Operation> reconsider(Predicate<Operation> elsewhere) {
        Clearance clearance = supervisor.session.clearance();
        long now = NANOSECONDS.toMillis(scheduler.now());
        // Looking through a hundred thousand at every heartbeat would slow the very replay that they wait for.
        boolean rested = now >= consideredAt + heldBack.size() / HELD_BACK_A_MILLI;
        if (heldBack.isEmpty() || !(rested || considered == null || clearance.differsFrom(considered, now))) {
            return List.of();
        }
        considered = clearance;
        consideredAt = now;
        queue.putBack(remove(heldBack, operation -> operation.isCleared(clearance, now)));
        return remove(heldBack, elsewhere);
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
        Clearance clearance = supervisor.session.clearance();
        PrimaryConnection.Setup setup = primary == null ? null : primary.setup;
        boolean ready =
                primary != null && setup != null && primary.isUpToDate(setup) && setup.epoch() == clearance.epoch();
        List<Operation> operations = new ArrayList<>();
        while (!queue.isEmpty() && mayJoin(operations, queue.first(), primary)) {
            Operation next = queue.removeFirst();
            if (closed || now >= next.deadline) {
                String refusal = closed ? CLOSED : policy.noAnswer();
                refusals.add(() -> next.fail(refusal));
            } else if (ready && next.isCleared(clearance, NANOSECONDS.toMillis(now))) {
                operations.add(next);
            } else if (next.promise == Operation.Promise.REPLAY) {
                refusals.add(() -> next.fail("its roll call has ended"));
            } else {
                heldBack.add(next);
                sweepBy(givesUpAt(next));
            }
        }
        if (primary == null || setup == null || operations.isEmpty()) {
            return null;
        }
        Batch batch = new Batch(primary, setup, operations, scheduler.now(), policy.minimumAcks());
        inFlight.add(batch);
        return batch;
    }

    /** Returns false if the batch has been given up already. */
    synchronized boolean answered(Batch batch) {
        if (batch.scripts.size() > 1) {
            long took = Math.max(1, scheduler.now() - batch.sentAt);
            scriptsThatFit = Math.max(MIN_SCRIPTS, batch.scripts.size() * BATCH_NANOS / took);
        }
        return inFlight.remove(batch);
    }

    /** Takes a batch back that will never be answered, and has {@code resume} run when more may be sent. */
    synchronized void unanswered(Batch batch, Runnable resume) {
        if (inFlight.remove(batch)) {
            batch.operations.forEach(operation -> operation.inDoubt = true);
            pauseUntil(batch.expiresAt, resume);
            putBack(batch.operations);
        }
    }

    /** Sends nothing before that instant, and has {@code resume} run then. */
    synchronized void pauseUntil(long instant, Runnable resume) {
        quietUntil = Math.max(quietUntil, instant);
        scheduler.at(quietUntil, resume);
    }

    /** Takes back all that was sent on a connection, keeping its order. */
    synchronized void unanswered(PrimaryConnection broken, Runnable resume) {
        for (int i = inFlight.size() - 1; i >= 0; i--) {
            if (inFlight.get(i).primary == broken) {
                unanswered(inFlight.get(i), resume);
            }
        }
    }

    /** What was sent to another server is refused by this one, whose id is another. */
    synchronized void serverReplaced() {
        quietUntil = 0;
    }

    @GuardedBy("this")
    private boolean hasWork(@Nullable PrimaryConnection primary) {
        if (queue.isEmpty() || closed) {
            return !queue.isEmpty();
        }
        return primary != null
                && InFlightLimit.hasRoom(primary, inFlight, queue.size())
                && (inFlight.isEmpty() || inFlight.get(0).primary == primary)
                && !wouldOvertake(queue.first())
                && scheduler.now() >= quietUntil;
    }

    /** The operations on one lock keep their order. Only a socket of our own sees to that by itself. */
    @GuardedBy("this")
    private boolean wouldOvertake(Operation next) {
        for (Batch batch : inFlight) {
            if (!batch.primary.connection.isOwnSocket() && batch.touches(next.name())) {
                return true;
            }
        }
        return false;
    }

    @GuardedBy("this")
    private boolean mayJoin(List<Operation> batch, Operation next, @Nullable PrimaryConnection primary) {
        boolean oneScript = primary != null && primary.layout == Layout.SINGLE;
        long limit = oneScript && next.promise == Operation.Promise.REPLAY ? MAX_REPLAY_BATCH : MAX_BATCH;
        if (primary != null
                && !oneScript
                && !primary.connection.isOwnSocket()
                && !primary.mayUseUndeclaredKeys(scheduler.now())) {
            limit = Math.min(limit, scriptsThatFit);
        }
        return batch.isEmpty() || (batch.size() < limit && !next.alone && !batch.get(0).alone && !wouldOvertake(next));
    }

    /** Returns when one that is held back fails, in time for its caller to hear why. It is rounded, so that many share a sweep. */
    private long givesUpAt(Operation operation) {
        long step = policy.answerNanos() / 20;
        return operation.patient ? operation.deadline : policy.lastRetryAt(operation.deadline) / step * step;
    }

    private static List<Operation> remove(List<Operation> operations, Predicate<Operation> which) {
        List<Operation> removed = new ArrayList<>();
        operations.removeIf(operation -> which.test(operation) && removed.add(operation));
        return removed;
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
        List<Operation> refused;
        List<Batch> silent;
        synchronized (this) {
            if (due != sweepAt) {
                return;
            }
            long now = scheduler.now();
            refused = remove(heldBack, operation -> now >= givesUpAt(operation));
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
        if (!refused.isEmpty()) {
            Operation.failAll(refused, supervisor.obstacle().orElse("its hash slot is moving to another node"));
        }
    }

    /** Also sets the timer for the first of those that remain. */
    @GuardedBy("this")
    private List<Operation> takeExpired(long now) {
        Predicate<Operation> late = operation -> now >= operation.deadline;
        List<Operation> expired = queue.remove(late);
        List<Operation> sent =
                inFlight.stream().flatMap(batch -> batch.operations.stream()).toList();
        sent.stream().filter(late).forEach(operation -> {
            operation.inDoubt = true;
            expired.add(operation);
        });
        sweepAt = Long.MAX_VALUE;
        LongStream.concat(
                        Stream.concat(sent.stream().filter(late.negate()), queue.stream())
                                .mapToLong(operation -> operation.deadline),
                        heldBack.stream().mapToLong(this::givesUpAt))
                .min()
                .ifPresent(first -> sweepBy(Math.max(first, now + SWEEP_GAP_NANOS)));
        return expired;
    }
}

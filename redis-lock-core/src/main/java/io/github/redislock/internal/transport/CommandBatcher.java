package io.github.redislock.internal.transport;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.redislock.internal.transport.Operation.Promise;
import io.github.redislock.internal.trust.Witness;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;

/**
 * The operations bound for one primary. A lone operation goes straight out. With two batches in flight the rest wait,
 * and go out together as soon as one returns. Each operation ends by its deadline, wherever it then is. One that is
 * sent again may overtake, or be overtaken by, another that is still unanswered.
 *
 * <p>When a connection is lost, what was sent on it may still arrive. Nothing more is sent until those batches have
 * {@linkplain Batch#expiresAt expired}, so a late copy can never land behind a later command.
 */
@Slf4j
final class CommandBatcher implements ConnectionSupervisor.Observer, Batch.Outcomes {

    private static final String CLOSED = "the RedisLock is closed";
    private static final int MAX_IN_FLIGHT = 2;
    private static final int MAX_BATCH = 128;

    /** A sweep visits every operation, so they are spaced out. {@code Periods.answerNanos} leaves room for this. */
    private static final long SWEEP_GAP_NANOS = MILLISECONDS.toNanos(10);

    final ConnectionSupervisor supervisor;

    private final Environment environment;
    private final Topology topology;
    private final Confirmations confirmations;
    private final RecentReleases recentReleases = new RecentReleases();
    private final OperationQueue queue = new OperationQueue();
    private final List<Batch> inFlight = new ArrayList<>(MAX_IN_FLIGHT);

    /** Keeps a release ahead of the take behind it. Not the monitor, which callers need during the socket write. */
    private final Object sendOrder = new Object();

    private @Nullable Witness witness;
    private long quietUntil;
    private long sweepAt = Long.MAX_VALUE;
    private boolean closed;

    CommandBatcher(Environment environment, Topology topology) {
        this.environment = environment;
        this.topology = topology;
        this.supervisor = new ConnectionSupervisor(environment, topology.authority, this);
        this.confirmations = new Confirmations(environment, supervisor, this);
    }

    void submit(Operation operation) {
        synchronized (this) {
            queue.add(operation);
            sweepBy(operation.deadline);
        }
        if (!FlushScope.defers(this)) {
            flush();
        }
    }

    @Override
    public void resend(List<Operation> operations) {
        synchronized (this) {
            queue.putBack(operations);
            operations.forEach(operation -> sweepBy(operation.deadline));
        }
        flush();
    }

    @Override
    public void retry(List<Operation> operations, String reason) {
        topology.doubt();
        Map<Boolean, List<Operation>> byTime =
                operations.stream().collect(Collectors.partitioningBy(environment::hasTimeToRetry));
        List<Operation> again = requireNonNull(byTime.get(true));
        environment.after(Environment.RETRY_NANOS, () -> FlushScope.during(() -> again.forEach(topology::submit)));
        Operation.failAll(requireNonNull(byTime.get(false)), reason);
    }

    @Override
    public void distrust(PrimaryConnection primary) {
        supervisor.drop(primary);
    }

    @Override
    public void won(Confirmations.Won won) {
        confirmations.judge(won);
    }

    @Override
    public void released(Supplier<Operation> repetition) {
        if (supervisor.trust.replicas() > 0) {
            recentReleases.add(environment.now(), repetition);
        }
    }

    @Override
    public void authorityNeeded() {
        topology.askSoon();
    }

    @Override
    public void up(PrimaryConnection primary) {
        Witness before;
        synchronized (this) {
            before = witness;
            witness = primary.witness;
            if (before != null && !before.run().equals(witness.run())) {
                quietUntil = 0; // What was sent to another server is refused by this one, which lacks its script.
            }
        }
        boolean newEpoch = before != null && !before.epoch().equals(primary.witness.epoch());
        if (newEpoch) {
            log.warn(
                    "Redis at {} restarted, failed over, evicted its records or changed its clock. Locks are granted "
                            + "again in {} ms",
                    primary.address,
                    supervisor.trust.graceLeft(NANOSECONDS.toMillis(environment.now())));
        }
        if (newEpoch || (before != null && before.ledger() != primary.witness.ledger())) {
            FlushScope.during(() -> recentReleases.takeAll().forEach(topology::start));
            environment.connector.execute(environment.events::serverChanged);
        }
        flush();
        topology.connected();
    }

    @Override
    public void down(PrimaryConnection primary) {
        List<Batch> lost;
        synchronized (this) {
            lost = inFlight.stream().filter(batch -> batch.primary == primary).toList();
        }
        for (int i = lost.size() - 1; i >= 0; i--) {
            unanswered(lost.get(i));
        }
        confirmations.judgeAgain();
        topology.doubt();
    }

    @Override
    public void unreachable(String reason) {
        topology.doubt();
        Operation.failAll(take(operation -> !operation.patient), reason);
    }

    @Override
    public void informed() {
        confirmations.judgeAgain();
    }

    void close() {
        synchronized (this) {
            closed = true;
        }
        supervisor.close();
        Operation.failAll(take(operation -> true), CLOSED);
    }

    /** Sends as many batches as may be in flight. */
    void flush() {
        while (hasWork(supervisor.primary())) {
            List<Runnable> afterwards = new ArrayList<>(1);
            synchronized (sendOrder) {
                Batch batch = nextBatch(afterwards);
                if (batch != null) {
                    CompletableFuture<List<Reply>> sent = batch.send();
                    afterwards.add(() -> sent.whenComplete((replies, failure) -> returned(batch, replies)));
                }
            }
            afterwards.forEach(Runnable::run);
        }
    }

    private synchronized List<Operation> take(Predicate<Operation> which) {
        return queue.remove(which);
    }

    private synchronized boolean hasWork(@Nullable PrimaryConnection primary) {
        if (queue.isEmpty() || closed) {
            return !queue.isEmpty();
        }
        return primary != null
                && inFlight.size() < MAX_IN_FLIGHT
                && (inFlight.isEmpty() || inFlight.get(0).primary == primary)
                && environment.now() >= quietUntil;
    }

    private synchronized @Nullable Batch nextBatch(List<Runnable> refusals) {
        PrimaryConnection primary = supervisor.primary();
        if (!hasWork(primary)) {
            return null;
        }
        long now = environment.now();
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
        Batch batch = new Batch(environment, primary, supervisor.trust, operations);
        inFlight.add(batch);
        return batch;
    }

    private static boolean mayJoin(List<Operation> batch, Operation next) {
        return batch.isEmpty() || (batch.size() < MAX_BATCH && !next.alone && !batch.get(0).alone);
    }

    /** Returns why the operation must not be sent, or null. */
    private @Nullable String refusal(Operation operation, long now, long graceMillis) {
        if (closed) {
            return CLOSED;
        } else if (graceMillis > 0 && operation.promise == Promise.GRANT) {
            return "Redis may have forgotten locks, so lock.restart-grace allows no grant for another " + graceMillis
                    + " ms";
        }
        return now < operation.deadline ? null : noAnswer();
    }

    private void returned(Batch batch, @Nullable List<Reply> replies) {
        // A reply from a server that we have since left must not become a lease.
        if (replies == null || batch.primary != supervisor.primary()) {
            supervisor.drop(batch.primary);
            unanswered(batch);
            return;
        }
        synchronized (this) {
            if (!inFlight.remove(batch)) {
                return;
            }
        }
        // First, so that Redis works on the next batch while this one's callers are woken. Not if this one must go
        // again, since it would then be overtaken.
        if (batch.ran(replies)) {
            flush();
        }
        int acks = batch.settle(replies, this);
        if (acks > 0 && acks >= supervisor.trust.replicas()) {
            recentReleases.forgetBefore(batch.sentAt);
        }
        if (!batch.ran(replies)) {
            flush();
        }
    }

    private void unanswered(Batch batch) {
        synchronized (this) {
            if (!inFlight.remove(batch)) {
                return;
            }
            batch.operations.forEach(operation -> operation.inDoubt = true);
            quietUntil = Math.max(quietUntil, batch.expiresAt);
            environment.scheduler.at(quietUntil, this::flush);
        }
        resend(batch.operations);
    }

    private void sweepBy(long deadline) {
        if (deadline < sweepAt) {
            sweepAt = deadline;
            environment.scheduler.at(deadline, () -> sweep(deadline));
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
            long now = environment.now();
            expired = takeExpired(now);
            silent = inFlight.stream().filter(batch -> batch.metSilence(now)).toList();
        }
        // Not left to the heartbeat, or a renewal's retry would be lost on the same dead connection.
        silent.forEach(batch -> supervisor.drop(batch.primary));
        Operation.failAll(expired, noAnswer());
    }

    /** Also sets the timer for the first of those that remain. */
    private List<Operation> takeExpired(long now) {
        Predicate<Operation> late = operation -> now >= operation.deadline;
        List<Operation> expired = queue.remove(late);
        List<Operation> sent = Stream.concat(
                        inFlight.stream().flatMap(batch -> batch.operations.stream()), confirmations.operations())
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

    private String noAnswer() {
        return "Redis did not answer within "
                + environment.settings.commandTimeout().toMillis() + " ms";
    }
}

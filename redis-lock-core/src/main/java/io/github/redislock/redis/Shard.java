package io.github.redislock.redis;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.redislock.redis.Operation.Promise;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The operations bound for one primary. A lone operation goes straight out. With two batches in flight the rest wait,
 * and go out together as soon as one returns. Each operation ends by its deadline, wherever it then is. One that is
 * sent again may overtake, or be overtaken by, another that is still unanswered.
 */
final class Shard implements Link.Observer, Batch.Outcomes {

    private static final String CLOSED = "the RedisLock is closed";
    private static final int MAX_IN_FLIGHT = 2;
    private static final int MAX_BATCH = 128;
    private static final long REROUTE_NANOS = MILLISECONDS.toNanos(20);

    final Link link;

    private final Environment environment;
    private final Topology topology;
    private final Deque<Operation> queue = new ArrayDeque<>();
    private final List<Batch> inFlight = new ArrayList<>(MAX_IN_FLIGHT);

    /** Sent on a connection that fell silent. They may yet arrive, so they are not sent again. */
    private final List<Operation> stranded = new ArrayList<>();

    /** Keeps a release ahead of the take behind it. Not the monitor, which callers need during the socket write. */
    private final Object sendOrder = new Object();

    private long sweepAt = Long.MAX_VALUE;
    private boolean closed;

    Shard(Environment environment, Topology topology) {
        this.environment = environment;
        this.topology = topology;
        this.link = new Link(environment, this);
    }

    void submit(Operation operation) {
        synchronized (this) {
            queue.add(operation);
            sweepBy(operation.deadline);
        }
        if (!Cork.defers(this)) {
            flush();
        }
    }

    @Override
    public void resend(List<Operation> operations) {
        synchronized (this) {
            for (int i = operations.size() - 1; i >= 0; i--) {
                queue.addFirst(operations.get(i));
                sweepBy(operations.get(i).deadline);
            }
        }
        flush();
    }

    @Override
    public void reroute(List<Operation> operations) {
        topology.doubt();
        for (Operation operation : operations) {
            if (environment.now() + REROUTE_NANOS < operation.deadline) {
                environment.after(REROUTE_NANOS, () -> topology.submit(operation));
            } else {
                operation.fail("Redis kept redirecting it: its hash slot is moving, or this is a Cluster node");
            }
        }
    }

    @Override
    public void demoted(Session session) {
        link.drop(session);
    }

    @Override
    public void up() {
        flush();
        topology.connected();
    }

    @Override
    public void unreachable(String reason) {
        topology.doubt();
        takeQueue().forEach(operation -> operation.fail(reason));
    }

    void close() {
        List<Operation> abandoned = new ArrayList<>();
        synchronized (this) {
            closed = true;
            abandoned.addAll(stranded);
            inFlight.forEach(batch -> abandoned.addAll(batch.operations));
        }
        link.close();
        abandoned.addAll(takeQueue());
        abandoned.forEach(operation -> operation.fail(CLOSED));
    }

    private synchronized List<Operation> takeQueue() {
        List<Operation> taken = List.copyOf(queue);
        queue.clear();
        return taken;
    }

    /** Sends as many batches as may be in flight. */
    void flush() {
        while (hasWork(link.session())) {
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

    private synchronized boolean hasWork(@Nullable Session session) {
        return !queue.isEmpty() && (closed || (session != null && inFlight.size() < MAX_IN_FLIGHT));
    }

    private synchronized @Nullable Batch nextBatch(List<Runnable> refusals) {
        Session session = link.session();
        if (!hasWork(session)) {
            return null;
        }
        long now = environment.now();
        long pauseNanos = link.history.pauseNanos(now);
        List<Operation> operations = new ArrayList<>(Math.min(queue.size(), MAX_BATCH));
        while (!queue.isEmpty() && mayJoin(operations, queue.element())) {
            Operation next = queue.remove();
            String refusal = refusal(next, now, pauseNanos);
            if (refusal == null) {
                operations.add(next);
            } else {
                refusals.add(() -> next.fail(refusal));
            }
        }
        if (session == null || operations.isEmpty()) {
            return null;
        }
        Batch batch = new Batch(environment, session, link.history, operations);
        inFlight.add(batch);
        return batch;
    }

    private static boolean mayJoin(List<Operation> batch, Operation next) {
        return batch.isEmpty() || (batch.size() < MAX_BATCH && !next.alone && !batch.get(0).alone);
    }

    /** Returns why the operation must not be sent, or null. */
    private @Nullable String refusal(Operation operation, long now, long pauseNanos) {
        if (closed) {
            return CLOSED;
        } else if (pauseNanos > 0 && operation.promise == Promise.GRANT) {
            return "Redis restarted or failed over and may have lost locks, so lock.restart-grace allows no grant for another "
                    + NANOSECONDS.toMillis(pauseNanos) + " ms";
        }
        return now < operation.deadline ? null : noAnswer();
    }

    private void returned(Batch batch, @Nullable List<Reply> replies) {
        // A reply from a server that we have since left must not become a lease.
        if (replies == null || batch.session != link.session()) {
            unanswered(batch);
            return;
        }
        synchronized (this) {
            inFlight.remove(batch);
        }
        flush(); // First, so that Redis works on the next batch while this one's callers are woken.
        batch.settle(replies, this);
    }

    private void unanswered(Batch batch) {
        link.drop(batch.session);
        batch.operations.forEach(operation -> operation.inDoubt = true);
        boolean stalled = batch.session.stalled;
        synchronized (this) {
            inFlight.remove(batch);
            if (stalled) {
                stranded.addAll(batch.operations);
            }
        }
        if (stalled) {
            flush();
        } else {
            resend(batch.operations);
        }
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
        if (!expired.isEmpty()) {
            // Not left to the heartbeat, or a renewal's retry would be lost on the same dead connection.
            silent.forEach(batch -> link.abandon(batch.session));
            topology.doubt();
            expired.forEach(operation -> operation.fail(noAnswer()));
        }
    }

    /** Also sets the timer for the first of those that remain. */
    private List<Operation> takeExpired(long now) {
        Predicate<Operation> late = operation -> now >= operation.deadline;
        List<Operation> all = new ArrayList<>(stranded);
        inFlight.forEach(batch -> all.addAll(batch.operations));
        all.stream().filter(late).forEach(sent -> sent.inDoubt = true);
        all.addAll(queue);
        queue.removeIf(late);
        stranded.removeIf(late);
        sweepAt = Long.MAX_VALUE;
        all.stream()
                .filter(late.negate())
                .mapToLong(operation -> operation.deadline)
                .min()
                .ifPresent(this::sweepBy);
        return all.stream().filter(late).toList();
    }

    private String noAnswer() {
        return "Redis did not answer within "
                + environment.settings.commandTimeout().toMillis() + " ms";
    }
}

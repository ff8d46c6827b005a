package io.github.redislock.redis;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.redislock.redis.Operation.Promise;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The operations bound for one primary. A lone operation goes straight out. With two batches in flight the rest wait,
 * and go out together as soon as one returns. Each operation ends by its deadline, wherever it then is.
 */
final class Shard implements Link.Observer, Batch.Outcomes {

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
        abandoned.forEach(operation -> operation.fail("the RedisLock is closed"));
    }

    private synchronized List<Operation> takeQueue() {
        List<Operation> taken = List.copyOf(queue);
        queue.clear();
        return taken;
    }

    void flush() {
        while (sendBatch()) {
            // One more may fit.
        }
    }

    private boolean sendBatch() {
        List<Operation> refused = new ArrayList<>(0);
        Batch batch = null;
        CompletableFuture<List<Reply>> replies = null;
        long pauseNanos;
        synchronized (this) {
            Session session = link.session();
            if (queue.isEmpty() || (!closed && (session == null || inFlight.size() >= MAX_IN_FLIGHT))) {
                return false;
            }
            long now = environment.now();
            pauseNanos = link.history.pauseNanos(now);
            List<Operation> operations = new ArrayList<>(Math.min(queue.size(), MAX_BATCH));
            while (!queue.isEmpty() && mayJoin(operations, queue.element())) {
                Operation next = queue.remove();
                boolean sendable = !closed && now < next.deadline && (pauseNanos == 0 || next.promise != Promise.GRANT);
                (sendable ? operations : refused).add(next);
            }
            if (session != null && !operations.isEmpty()) {
                batch = new Batch(environment, session, link.history, operations);
                inFlight.add(batch);
                replies = batch.send(); // Under the monitor, so that a release stays ahead of the take behind it.
            }
        }
        if (batch != null && replies != null) {
            Batch sent = batch;
            replies.whenComplete((answers, failure) -> returned(sent, answers));
        }
        refused.forEach(operation -> operation.fail(whyRefused(operation, pauseNanos)));
        return true;
    }

    private static boolean mayJoin(List<Operation> batch, Operation next) {
        return batch.isEmpty() || (batch.size() < MAX_BATCH && !next.alone && !batch.get(0).alone);
    }

    private synchronized String whyRefused(Operation operation, long pauseNanos) {
        if (closed) {
            return "the RedisLock is closed";
        }
        return pauseNanos == 0 || operation.promise != Promise.GRANT
                ? noAnswer()
                : "Redis restarted or failed over and may have lost locks, so lock.restart-grace allows no grant for another "
                        + NANOSECONDS.toMillis(pauseNanos) + " ms";
    }

    private void returned(Batch batch, @Nullable List<Reply> replies) {
        // A reply from a server that we have since left must not become a lease.
        boolean usable = replies != null && batch.session == link.session();
        if (!usable) {
            link.drop(batch.session);
            batch.operations.forEach(operation -> operation.inDoubt = true);
        }
        synchronized (this) {
            inFlight.remove(batch);
            if (!usable && batch.session.stalled) {
                stranded.addAll(batch.operations);
            }
        }
        if (usable) {
            batch.settle(requireNonNull(replies), this);
        } else if (!batch.session.stalled) {
            resend(batch.operations);
        }
        flush();
    }

    private void sweepBy(long deadline) {
        if (deadline < sweepAt) {
            sweepAt = deadline;
            environment.scheduler.at(deadline, () -> sweep(deadline));
        }
    }

    /** One timer serves all operations, so that a call that is answered in time costs no scheduling. */
    private void sweep(long due) {
        List<Operation> expired = new ArrayList<>();
        synchronized (this) {
            if (due != sweepAt) {
                return;
            }
            sweepAt = Long.MAX_VALUE;
            long now = environment.now();
            List<Operation> sent = new ArrayList<>(stranded);
            inFlight.forEach(batch -> sent.addAll(batch.operations));
            sent.stream().filter(operation -> now >= operation.deadline).forEach(operation -> operation.inDoubt = true);
            long next = Long.MAX_VALUE;
            for (Collection<Operation> operations : List.of(sent, queue)) {
                for (Operation operation : operations) {
                    if (now >= operation.deadline) {
                        expired.add(operation);
                    } else {
                        next = Math.min(next, operation.deadline);
                    }
                }
            }
            queue.removeIf(operation -> now >= operation.deadline);
            stranded.removeIf(operation -> now >= operation.deadline);
            sweepBy(next);
        }
        if (!expired.isEmpty()) {
            topology.doubt();
            expired.forEach(operation -> operation.fail(noAnswer()));
        }
    }

    private String noAnswer() {
        return "Redis did not answer within "
                + environment.settings.commandTimeout().toMillis() + " ms";
    }
}

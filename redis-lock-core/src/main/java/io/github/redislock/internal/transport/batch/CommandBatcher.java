package io.github.redislock.internal.transport.batch;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.recovery.PrimarySession;
import io.github.redislock.internal.recovery.Replay;
import io.github.redislock.internal.transport.primary.Authority;
import io.github.redislock.internal.transport.primary.ConnectionSupervisor;
import io.github.redislock.internal.transport.primary.Connector;
import io.github.redislock.internal.transport.primary.Policy;
import io.github.redislock.internal.transport.primary.PrimaryConnection;
import io.github.redislock.internal.transport.redis.Connection;
import io.github.redislock.internal.transport.redis.Reply;
import io.github.redislock.internal.transport.redis.Request;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;

/**
 * Sends the operations that are bound for one primary. A lone operation goes straight out. With {@linkplain InFlightLimit enough} in flight,
 * the rest wait in the {@link Backlog}, and go out together as soon as one returns. An operation that is sent again
 * may overtake, or be overtaken by, another that is still unanswered.
 */
@Slf4j
public final class CommandBatcher implements ConnectionSupervisor.Observer, Outcomes {

    /** Makes the batcher for one more primary. */
    public interface Factory {

        CommandBatcher create(Router router, Authority authority, @Nullable CommandBatcher predecessor);
    }

    /** Whoever knows which primary has which key. */
    public interface Router {

        void submit(Operation operation);

        /** Something went wrong that a change of primary would explain. */
        void doubt();

        @Nullable
        CommandBatcher batcherFor(int slot);

        /** A connection that was opened at {@code startedAt} is now in use. */
        void connected(PrimaryConnection primary, long startedAt);

        /** Asks the authority now, if a session waits for its answer. */
        void askIfWanted();
    }

    public final ConnectionSupervisor supervisor;

    private final Scheduler scheduler;
    private final Policy policy;
    private final Router router;
    private final Runnable onConnected;
    private final Consumer<PrimarySession> onRetired;
    private final RecoveryEvents events;
    private final Backlog backlog;

    private final AtomicReference<@Nullable PrimaryConnection> latest = new AtomicReference<>();
    private final Runnable flush = this::flush;
    private volatile boolean used;

    /** Keeps a release ahead of the take behind it. Not the backlog's monitor, which callers need during the socket write. */
    private final Object sendOrder = new Object();

    public CommandBatcher(
            Scheduler scheduler,
            Policy policy,
            Connector connector,
            Router router,
            Authority authority,
            PrimarySession session,
            Runnable onConnected,
            Consumer<PrimarySession> onRetired,
            RecoveryEvents events) {
        this.scheduler = scheduler;
        this.policy = policy;
        this.router = router;
        this.onConnected = onConnected;
        this.onRetired = onRetired;
        this.events = events;
        this.supervisor = new ConnectionSupervisor(connector, authority, session, events, this);
        this.backlog = new Backlog(scheduler, policy, supervisor);
    }

    public void submit(Operation operation) {
        if (!used) {
            used = true;
        }
        if (backlog.add(operation) && !FlushScope.defers(flush)) {
            flush();
        }
    }

    /** Tells whether anything has been submitted since this was last asked. */
    public boolean wasUsed() {
        boolean was = used;
        used = false;
        return was;
    }

    /** Its primary has no slots left. What is waiting for it goes to their new owners. */
    public void retire() {
        onRetired.accept(supervisor.session);
        informed();
    }

    public void close() {
        supervisor.close();
        backlog.close();
    }

    @Override
    public void resend(List<Operation> operations) {
        backlog.putBack(operations);
        flush();
    }

    @Override
    public void resendAfterAPause(List<Operation> operations) {
        backlog.pauseUntil(scheduler.now() + Policy.RETRY_NANOS, flush);
        backlog.putBack(operations);
    }

    @Override
    public void retry(List<Operation> operations, String reason) {
        router.doubt();
        Map<Boolean, List<Operation>> byTime = operations.stream()
                .collect(Collectors.partitioningBy(
                        operation -> scheduler.now() < policy.lastRetryAt(operation.deadline)));
        List<Operation> again = requireNonNull(byTime.get(true));
        scheduler.after(Policy.RETRY_NANOS, () -> FlushScope.during(() -> again.forEach(this::route)));
        Operation.failAll(requireNonNull(byTime.get(false)), reason);
    }

    @Override
    public void distrust(PrimaryConnection primary) {
        supervisor.drop(primary);
    }

    @Override
    public void up(PrimaryConnection primary, long startedAt) {
        PrimaryConnection before = latest.getAndSet(primary);
        if (before != null && primary.isOtherServerThan(before)) {
            backlog.serverReplaced();
        }
        router.connected(primary, startedAt);
        flush();
        onConnected.run();
    }

    @Override
    public void down(PrimaryConnection primary) {
        backlog.unanswered(primary, flush);
        flush();
        router.doubt();
    }

    @Override
    public void unreachable(String reason) {
        router.doubt();
        backlog.fail(operation -> !operation.patient, reason);
    }

    @Override
    public void informed() {
        List<Operation> moved = backlog.reconsider(operation -> router.batcherFor(operation.slot()) != this);
        FlushScope.during(() -> moved.forEach(router::submit));
        flush();
        router.askIfWanted();
    }

    @Override
    public void flushed() {
        events.flushed();
    }

    @Override
    public void replay(Replay replay, boolean wasEmpty) {
        events.replay(new ReplayTarget() {
            @Override
            public boolean covers(int slot) {
                return replay.slots().get(slot);
            }

            @Override
            public boolean wasEmpty() {
                return wasEmpty;
            }

            @Override
            public boolean isBelieved() {
                return supervisor.session.acceptsRefusal(NANOSECONDS.toMillis(scheduler.now()));
            }

            @Override
            public CompletableFuture<List<?>> run(Operation operation, long until) {
                operation.call = replay.call();
                operation.deadline = Math.min(until, MILLISECONDS.toNanos(replay.until()));
                submit(operation);
                return operation.result;
            }
        });
    }

    /** A replay is for this primary or for none. */
    private void route(Operation operation) {
        if (operation.promise == Operation.Promise.REPLAY) {
            submit(operation);
        } else {
            router.submit(operation);
        }
    }

    /** Sends as many batches as may be in flight. */
    private void flush() {
        while (backlog.hasWork()) {
            List<Runnable> afterwards = new ArrayList<>(1);
            synchronized (sendOrder) {
                Batch batch = backlog.nextBatch(afterwards);
                if (batch != null) {
                    afterwards.add(0, send(batch));
                }
            }
            afterwards.forEach(Runnable::run);
        }
    }

    /**
     * Returns the part that must run outside all monitors. For the application's client that is the sending too: it keeps
     * no order anyway, and has locks of its own under which it may run code that calls a {@code RedisLock}.
     */
    private Runnable send(Batch batch) {
        Connection connection = batch.primary.connection;
        List<Request> requests = batch.requests(supervisor.session, policy);
        CompletableFuture<List<Reply>> sent = connection.isOwnSocket() ? connection.sendBatch(requests) : null;
        return () -> (sent == null ? connection.sendBatch(requests) : sent)
                .whenComplete((replies, failure) -> returned(batch, replies));
    }

    private void returned(Batch batch, @Nullable List<Reply> replies) {
        // A reply from a server that we have since left must not become a lease.
        if (replies == null || !supervisor.isCurrent(batch.primary)) {
            supervisor.drop(batch.primary);
            backlog.unanswered(batch, flush);
            flush();
            return;
        } else if (!backlog.answered(batch)) {
            return;
        }
        BatchReplies answer = new BatchReplies(batch, replies, scheduler.now(), supervisor, this);
        // First, so that Redis works on the next batch while this one's callers are woken. Not if this one must go
        // again, since it would then be overtaken.
        if (answer.ran()) {
            flush();
        }
        answer.settle();
        if (!answer.ran()) {
            flush();
        }
    }
}

package io.github.redislock.internal.transport;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.transport.primary.Authority;
import io.github.redislock.internal.transport.primary.ConnectionSupervisor;
import io.github.redislock.internal.transport.primary.Connector;
import io.github.redislock.internal.transport.primary.Policy;
import io.github.redislock.internal.transport.primary.PrimaryConnection;
import io.github.redislock.internal.transport.redis.Reply;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;

/**
 * Sends the operations that are bound for one primary. A lone operation goes straight out. With two batches in flight
 * the rest wait in the {@link Backlog}, and go out together as soon as one returns. An operation that is sent again
 * may overtake, or be overtaken by, another that is still unanswered.
 */
@Slf4j
public final class CommandBatcher implements ConnectionSupervisor.Observer, Outcomes {

    /** Makes the batcher for one more primary. */
    public interface Factory {

        CommandBatcher create(Router router, Authority authority);
    }

    /** Whoever knows which primary has which key. */
    public interface Router {

        void submit(Operation operation);

        /** Something went wrong that a change of primary would explain. */
        void doubt();

        /** A call is waiting for the authority's verdict. */
        void askSoon();
    }

    public final ConnectionSupervisor supervisor;

    private final Scheduler scheduler;
    private final Policy policy;
    private final Router router;
    private final Runnable onConnected;
    private final Runnable onServerChanged;
    private final Confirmations confirmations;
    private final Backlog backlog;
    private final RecentReleases recentReleases = new RecentReleases();
    private final AtomicReference<@Nullable PrimaryConnection> latest = new AtomicReference<>();
    private final Runnable flush = this::flush;

    /** Keeps a release ahead of the take behind it. Not the backlog's monitor, which callers need during the socket write. */
    private final Object sendOrder = new Object();

    CommandBatcher(
            Scheduler scheduler,
            Policy policy,
            Connector connector,
            Router router,
            Authority authority,
            Runnable onConnected,
            Runnable onServerChanged) {
        this.scheduler = scheduler;
        this.policy = policy;
        this.router = router;
        this.onConnected = onConnected;
        this.onServerChanged = onServerChanged;
        this.supervisor = new ConnectionSupervisor(scheduler, policy, connector, authority, this);
        this.confirmations = new Confirmations(scheduler, policy, supervisor, this);
        this.backlog = new Backlog(scheduler, policy, supervisor, confirmations::operations);
    }

    public void submit(Operation operation) {
        backlog.add(operation);
        if (!FlushScope.defers(flush)) {
            flush();
        }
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
    public void retry(List<Operation> operations, String reason) {
        router.doubt();
        Map<Boolean, List<Operation>> byTime = operations.stream()
                .collect(Collectors.partitioningBy(
                        operation -> policy.hasTimeToRetry(scheduler.now(), operation.deadline)));
        List<Operation> again = requireNonNull(byTime.get(true));
        scheduler.after(Policy.RETRY_NANOS, () -> FlushScope.during(() -> again.forEach(router::submit)));
        Operation.failAll(requireNonNull(byTime.get(false)), reason);
    }

    @Override
    public void distrust(PrimaryConnection primary) {
        supervisor.drop(primary);
    }

    @Override
    public void won(Won won) {
        confirmations.judge(won);
    }

    @Override
    public void released(Supplier<Operation> repetition) {
        if (supervisor.trust.replicas() > 0) {
            recentReleases.add(scheduler.now(), repetition);
        }
    }

    @Override
    public void authorityNeeded() {
        router.askSoon();
    }

    @Override
    public void up(PrimaryConnection primary) {
        PrimaryConnection before = latest.getAndSet(primary);
        if (before != null) {
            recover(before, primary);
        }
        flush();
        onConnected.run();
    }

    @Override
    public void down(PrimaryConnection primary) {
        backlog.unanswered(primary, flush);
        flush();
        confirmations.judgeAgain();
        router.doubt();
    }

    @Override
    public void unreachable(String reason) {
        router.doubt();
        backlog.fail(operation -> !operation.patient, reason);
    }

    @Override
    public void informed() {
        confirmations.judgeAgain();
    }

    /** If the server may have forgotten anything, sends the recent releases again and has the holders put their keys back. */
    private void recover(PrimaryConnection before, PrimaryConnection primary) {
        if (!before.witness.run().equals(primary.witness.run())) {
            backlog.serverReplaced();
        }
        boolean newEpoch = !before.witness.epoch().equals(primary.witness.epoch());
        if (newEpoch) {
            log.warn(
                    "Redis at {} restarted, failed over, evicted its records or changed its clock. Locks are granted again in {} ms",
                    primary.address,
                    supervisor.trust.graceLeft(NANOSECONDS.toMillis(scheduler.now())));
        }
        if (newEpoch || !before.hasSameLedgersAs(primary)) {
            FlushScope.during(() -> recentReleases
                    .takeAll()
                    .forEach(release -> router.submit(release.started(scheduler.now(), policy.answerNanos()))));
            onServerChanged.run();
        }
    }

    /** Sends as many batches as may be in flight. */
    private void flush() {
        while (backlog.hasWork()) {
            List<Runnable> afterwards = new ArrayList<>(1);
            synchronized (sendOrder) {
                Batch batch = backlog.nextBatch(afterwards);
                if (batch != null) {
                    CompletableFuture<List<Reply>> sent = batch.send(supervisor, policy);
                    afterwards.add(() -> sent.whenComplete((replies, failure) -> returned(batch, replies)));
                }
            }
            afterwards.forEach(Runnable::run);
        }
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
        BatchReplies answer = new BatchReplies(batch, replies, scheduler.now(), supervisor.trust, this);
        // First, so that Redis works on the next batch while this one's callers are woken. Not if this one must go
        // again, since it would then be overtaken.
        if (answer.ran()) {
            flush();
        }
        int acks = answer.settle();
        if (acks > 0 && acks >= supervisor.trust.replicas()) {
            recentReleases.forgetBefore(batch.sentAt);
        }
        if (!answer.ran()) {
            flush();
        }
    }
}

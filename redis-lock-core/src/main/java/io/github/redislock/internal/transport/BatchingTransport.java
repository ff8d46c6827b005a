package io.github.redislock.internal.transport;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.redislock.LockAdmin;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.recovery.Member;
import io.github.redislock.internal.recovery.SlotSessions;
import io.github.redislock.internal.recovery.Timing;
import io.github.redislock.internal.transport.batch.CommandBatcher;
import io.github.redislock.internal.transport.batch.FlushScope;
import io.github.redislock.internal.transport.batch.Operation;
import io.github.redislock.internal.transport.primary.ConnectionSupervisor;
import io.github.redislock.internal.transport.primary.Connector;
import io.github.redislock.internal.transport.primary.Layout;
import io.github.redislock.internal.transport.primary.Policy;
import io.github.redislock.internal.transport.primary.PrimaryConnection;
import io.github.redislock.internal.transport.primary.Warnings;
import io.github.redislock.internal.transport.redis.Driver;
import io.github.redislock.internal.transport.redis.Errors;
import io.github.redislock.internal.transport.topology.Topology;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;

/** The transport over any {@link Driver}: a batcher for each primary of a {@link Topology}, and one subscription. */
@Slf4j
public final class BatchingTransport implements Transport {

    /** A longer grace is more likely a mistake than worth holding up an application's start for. */
    private static final long MAX_STARTUP_WAIT_MILLIS = 60_000;

    /** A join that takes longer than this is waiting for something that the log should name. */
    private static final long LONG_JOIN_NANOS = SECONDS.toNanos(2);

    private static final long LEAVE_MILLIS = 500;
    private static final long REOPEN_NANOS = MILLISECONDS.toNanos(100);

    private final Scheduler scheduler;
    private final Policy policy;
    private final Driver driver;
    private final Connector connector;
    private final Member member;
    private final Subscription subscription;

    /** Null until it is known what kind of Redis this is. */
    private volatile @Nullable Topology topology;

    private volatile String ignorance = "it is not known yet what kind of Redis this is";
    private volatile boolean closed;

    /** Each of its steps has a timeout, but together they can take longer than one call may wait. */
    private final CompletableFuture<Void> firstAttempt = new CompletableFuture<>();

    /** Completes when calls have waited long enough for the first attempt. */
    private final CompletableFuture<Void> tried;

    public BatchingTransport(Transport.Needs needs, Policy policy, Driver driver, Topology.Factory topologies) {
        Warnings warnings = new Warnings();
        this.scheduler = needs.scheduler();
        this.policy = policy;
        this.driver = driver;
        this.connector = new Connector(scheduler, policy, driver, needs.lockScript(), warnings);
        this.subscription = new Subscription(
                scheduler,
                policy,
                connector,
                warnings,
                needs.events(),
                needs.channel().getBytes(UTF_8),
                this::anyPrimary);
        this.member = new Member(
                needs.process(),
                policy.graceMillis(),
                policy.settings().fullGrace(),
                policy.settings().assumeNewRedis());
        member.setUnattended(needs.events()::holdsUnattended);
        this.tried = firstAttempt.copy();
        CommandBatcher.Factory batchers = (router, authority, predecessor) -> new CommandBatcher(
                scheduler,
                policy,
                connector,
                router,
                authority,
                member.addPrimary(predecessor == null ? null : predecessor.supervisor.session),
                subscription::renew,
                session -> member.retire(session, millis()),
                needs.events());
        connector.inBackground(() -> open(topologies, batchers));
        scheduler.after(policy.answerNanos(), () -> tried.complete(null));
        // A factory has timeouts of its own, which may be far longer.
        scheduler.after(3 * policy.answerNanos(), () -> {
            if (topology == null) {
                firstAttempt.complete(null);
            }
        });
    }

    @Override
    public void awaitStart() {
        long limit = scheduler.now() + MILLISECONDS.toNanos(MAX_STARTUP_WAIT_MILLIS);
        Scheduler.Timer giveUp = scheduler.at(limit, () -> firstAttempt.complete(null));
        firstAttempt.join();
        giveUp.cancel();
        CompletableFuture<Void> ready = new CompletableFuture<>();
        long triedAt = scheduler.now();
        Scheduler.Timer explain = scheduler.after(
                LONG_JOIN_NANOS,
                () -> supervisors()
                        .filter(supervisor -> supervisor.recoveries.obstacle().isEmpty())
                        .flatMap(supervisor -> supervisor.obstacle().stream())
                        .findAny()
                        .ifPresent(reason -> log.info("Waiting before the first lock: {}", reason)));
        completeWhenReady(ready, triedAt, limit);
        ready.join();
        explain.cancel();
        supervisors()
                .flatMap(supervisor -> supervisor.unsuitability().stream())
                .findAny()
                .ifPresent(reason -> {
                    throw new LockUnavailableException(reason);
                });
    }

    @Override
    public CompletableFuture<List<?>> run(Operation operation) {
        if (tried.isDone()) {
            start(operation);
        } else {
            tried.thenRun(() -> start(operation));
        }
        return operation.result;
    }

    @Override
    public void together(Runnable calls) {
        FlushScope.during(calls);
    }

    @Override
    public boolean hearsWakeUps() {
        return subscription.hearsAll();
    }

    @Override
    public boolean isOpen(int slot) {
        Topology known = topology;
        CommandBatcher batcher = known == null ? null : known.batcherFor(slot);
        return batcher != null && batcher.supervisor.session.clearance().allowsGrant(slot, millis());
    }

    @Override
    public boolean keepsExpiredCopies(int slot) {
        return Optional.ofNullable(topology)
                .map(known -> known.batcherFor(slot))
                .map(batcher -> batcher.supervisor.primary())
                .filter(primary -> primary.layout != Layout.SINGLE)
                .map(primary -> primary.setup)
                .filter(PrimaryConnection.Setup::hasLedger)
                .isPresent();
    }

    @Override
    public LongSupplier sessionIn(int slot) {
        SlotSessions sessions = member.sessions;
        long id = sessions.idOf(slot);
        return () -> MILLISECONDS.toNanos(sessions.endsAt(slot, id));
    }

    @Override
    public <T> @Nullable T ifGrantCounts(int slot, long epoch, long askedAt, Supplier<T> note) {
        Topology known = topology;
        CommandBatcher batcher = known == null ? null : known.batcherFor(slot);
        return batcher == null || policy.minimumAcks() > 0
                ? null
                : batcher.supervisor.session.count(clearance ->
                        clearance.covers(epoch, NANOSECONDS.toMillis(askedAt)) && clearance.allowsGrant(slot, millis())
                                ? note.get()
                                : null);
    }

    @Override
    public LockAdmin.Status status() {
        return Protections.of(supervisors().toList(), policy, driver.name(), hearsWakeUps());
    }

    @Override
    public boolean scan(String pattern, Predicate<List<byte[]>> visitor) {
        tried.join();
        List<CommandBatcher> batchers = batchers();
        if (batchers.isEmpty()) {
            throw new LockUnavailableException("No Redis primary is known");
        }
        KeyScan scan = new KeyScan(policy.commandTimeout(), pattern, visitor);
        for (CommandBatcher batcher : batchers) {
            scan.visit(Optional.ofNullable(batcher.supervisor.primary())
                    .orElseThrow(() -> new LockUnavailableException("A Redis primary is unreachable")));
        }
        return scan.isComplete();
    }

    @Override
    public void close() {
        closed = true;
        member.close();
        // Otherwise the next process to start, and the next recovery, would wait for this one.
        CompletableFuture.allOf(supervisors()
                        .map(supervisor -> supervisor.leave(member.name))
                        .toArray(CompletableFuture<?>[]::new))
                .exceptionally(failure -> null)
                .completeOnTimeout(null, LEAVE_MILLIS, MILLISECONDS)
                .join();
        connector.stop();
        subscription.close();
        Optional.ofNullable(topology).ifPresent(Topology::close);
        driver.close();
        firstAttempt.complete(null);
    }

    private void open(Topology.Factory topologies, CommandBatcher.Factory batchers) {
        try {
            Topology made = topologies.create(connector, batchers);
            topology = made;
            made.connect().whenComplete((done, failure) -> firstAttempt.complete(null));
            if (closed) {
                made.close();
            }
        } catch (RuntimeException e) {
            ignorance = "Redis cannot be used: " + Errors.reason(e);
            firstAttempt.complete(null);
            scheduler.after(REOPEN_NANOS, () -> connector.inBackground(() -> open(topologies, batchers)));
        }
    }

    private void start(Operation operation) {
        Topology known = topology;
        if (known == null) {
            operation.fail(ignorance);
        } else {
            known.submit(operation.started(scheduler.now(), policy.answerNanos()));
        }
    }

    private void completeWhenReady(CompletableFuture<Void> ready, long triedAt, long limit) {
        if (closed
                || scheduler.now() >= limit
                || supervisors().noneMatch(supervisor -> isGettingReady(supervisor, triedAt))) {
            ready.complete(null);
        } else {
            scheduler.after(MILLISECONDS.toNanos(10), () -> completeWhenReady(ready, triedAt, limit));
        }
    }

    /** A server that has gone away is not waited for, and nor is an authority that stays silent. */
    private boolean isGettingReady(ConnectionSupervisor supervisor, long triedAt) {
        boolean mayBeNamed = supervisor.session.isNamed(millis())
                || scheduler.now() < triedAt + MILLISECONDS.toNanos(2 * Timing.BELIEF);
        return supervisor.outage().isEmpty()
                && mayBeNamed
                && supervisor.obstacle().isPresent();
    }

    private List<CommandBatcher> batchers() {
        Topology known = topology;
        return known == null ? List.of() : known.batchers;
    }

    private Stream<ConnectionSupervisor> supervisors() {
        return batchers().stream().map(batcher -> batcher.supervisor);
    }

    private long millis() {
        return NANOSECONDS.toMillis(scheduler.now());
    }

    private Optional<PrimaryConnection> anyPrimary() {
        return supervisors()
                .flatMap(supervisor -> Stream.ofNullable(supervisor.primary()))
                .findAny();
    }
}

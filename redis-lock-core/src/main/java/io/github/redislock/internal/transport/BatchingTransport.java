package io.github.redislock.internal.transport;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.redislock.LockAdmin;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.transport.primary.Connector;
import io.github.redislock.internal.transport.primary.Policy;
import io.github.redislock.internal.transport.primary.PrimaryConnection;
import io.github.redislock.internal.transport.primary.Warnings;
import io.github.redislock.internal.transport.redis.Driver;
import io.github.redislock.internal.transport.redis.Reply;
import io.github.redislock.internal.transport.redis.Request;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.Stream;
import lombok.extern.slf4j.Slf4j;

/** The transport over any {@link Driver}: a batcher for each primary of a {@link Topology}, and one subscription. */
@Slf4j
public final class BatchingTransport implements Transport {

    /** A longer grace is more likely a mistake than worth holding up an application's start for. */
    private static final long MAX_STARTUP_WAIT_MILLIS = 60_000;

    private static final int SCAN_PAGE = 1000;
    private static final int SCAN_PAGES = 100;

    private final Scheduler scheduler;
    private final Policy policy;
    private final Driver driver;
    private final Connector connector;
    private final Topology topology;
    private final Subscription subscription;

    /** Each of its steps has a timeout, but together they can take longer than one call may wait. */
    private final CompletableFuture<Void> firstAttempt;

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
        Runnable serverChanged = () -> connector.inBackground(needs.events()::serverChanged);
        this.topology = topologies.create(
                connector,
                (router, authority) -> new CommandBatcher(
                        scheduler, policy, connector, router, authority, subscription::renew, serverChanged));
        this.firstAttempt = topology.connect();
        this.tried = firstAttempt.copy();
        scheduler.after(policy.answerNanos(), () -> tried.complete(null));
    }

    @Override
    public void awaitStart() {
        long limit = scheduler.now() + MILLISECONDS.toNanos(MAX_STARTUP_WAIT_MILLIS);
        Scheduler.Timer giveUp = scheduler.at(limit, () -> firstAttempt.complete(null));
        firstAttempt.join();
        giveUp.cancel();
        long wait = Math.min(graceLeft(), MAX_STARTUP_WAIT_MILLIS);
        if (wait > 2000) {
            log.info(
                    "Waiting {} ms before the first lock: Redis may have just restarted or failed over, or its clock is ahead of this machine's",
                    wait);
        }
        CompletableFuture<Void> open = new CompletableFuture<>();
        completeWhenOpen(open, limit);
        open.join();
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
        return subscription.isActive();
    }

    @Override
    public boolean countsUnconfirmed(int slot) {
        CommandBatcher batcher = topology.batcherFor(slot);
        return batcher != null && batcher.supervisor.countsUnconfirmed(scheduler.now());
    }

    @Override
    public LockAdmin.Status status() {
        return Protections.of(
                topology.batchers.stream().map(batcher -> batcher.supervisor).toList(),
                policy,
                driver.name(),
                hearsWakeUps(),
                scheduler.now());
    }

    @Override
    public boolean scan(String pattern, Predicate<List<byte[]>> visitor) {
        tried.join();
        if (topology.batchers.isEmpty()) {
            throw new LockUnavailableException("No Redis primary is known");
        }
        boolean complete = true;
        for (CommandBatcher batcher : topology.batchers) {
            String cursor = "0";
            int pages = 0;
            do {
                Reply page = scanPage(batcher, cursor, pattern);
                cursor = page.text(0);
                if (!visitor.test(((List<?>) page.values().get(1))
                        .stream().map(byte[].class::cast).toList())) {
                    return false;
                }
            } while (!cursor.equals("0") && ++pages < SCAN_PAGES);
            complete &= cursor.equals("0");
        }
        return complete;
    }

    @Override
    public void close() {
        connector.stop();
        subscription.close();
        topology.close();
        driver.close();
        firstAttempt.complete(null);
    }

    private void start(Operation operation) {
        topology.submit(operation.started(scheduler.now(), policy.answerNanos()));
    }

    private void completeWhenOpen(CompletableFuture<Void> open, long limit) {
        if (graceLeft() == 0 || scheduler.now() >= limit) {
            open.complete(null);
        } else {
            scheduler.after(MILLISECONDS.toNanos(10), () -> completeWhenOpen(open, limit));
        }
    }

    /** A server that has gone away again is not waited for. */
    private long graceLeft() {
        long now = NANOSECONDS.toMillis(scheduler.now());
        return topology.batchers.stream()
                .mapToLong(batcher ->
                        batcher.supervisor.outage().isPresent() ? 0 : batcher.supervisor.trust.graceLeft(now))
                .max()
                .orElse(0);
    }

    private Reply scanPage(CommandBatcher batcher, String cursor, String pattern) {
        PrimaryConnection primary = batcher.supervisor.primary();
        if (primary == null) {
            throw new LockUnavailableException("A Redis primary is unreachable");
        }
        Request scan = Request.of("SCAN", cursor, "MATCH", pattern, "COUNT", SCAN_PAGE, "TYPE", "string");
        return primary.connection.exchange(policy.commandTimeout(), scan).get(0).orThrow();
    }

    private Optional<PrimaryConnection> anyPrimary() {
        return topology.batchers.stream()
                .flatMap(batcher -> Stream.ofNullable(batcher.supervisor.primary()))
                .findAny();
    }
}

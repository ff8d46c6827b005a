package io.github.redislock.internal.transport;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.redislock.LockSettings;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.internal.concurrent.Scheduler;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import lombok.extern.slf4j.Slf4j;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Runs operations of the lock script on whichever primary has their keys, and listens for wake-ups. */
@Slf4j
public final class RedisGateway implements Transport {

    /** A longer grace is more likely a mistake than worth holding up an application's start for. */
    private static final long MAX_STARTUP_WAIT_MILLIS = 60_000;

    private static final int SCAN_PAGE = 1000;
    private static final int SCAN_PAGES = 100;

    private final Environment environment;
    private final Topology topology;
    private final Subscription subscription;
    private final CompletableFuture<Void> tried;

    /**
     * Starts connecting, now and whenever needed.
     *
     * @param lockScript gives the script's text, with or without the ledger
     */
    public RedisGateway(
            RedisConnectionFactory factory,
            LockSettings settings,
            Scheduler scheduler,
            Function<Boolean, String> lockScript,
            String channel,
            Events events) {
        this.environment =
                new Environment(settings, Driver.of(factory, settings.commandTimeout()), scheduler, events, lockScript);
        this.subscription = new Subscription(environment, channel.getBytes(UTF_8), this::anyPrimary);
        this.topology = Topology.of(environment, subscription::renew);
        this.tried = topology.connect();
        environment.after(environment.answerNanos, () -> tried.complete(null));
    }

    @Override
    public void awaitStart() {
        tried.join();
        long wait = Math.min(graceLeft(), MAX_STARTUP_WAIT_MILLIS);
        if (wait > 2000) {
            log.info(
                    "Waiting {} ms before the first lock: Redis may have just restarted or failed over, or its clock is "
                            + "ahead of this machine's",
                    wait);
        }
        CompletableFuture<Void> open = new CompletableFuture<>();
        completeWhenOpen(open, environment.now() + MILLISECONDS.toNanos(MAX_STARTUP_WAIT_MILLIS));
        open.join();
    }

    @Override
    public CompletableFuture<List<?>> run(Operation operation) {
        if (tried.isDone()) {
            topology.start(operation);
        } else {
            tried.thenRun(() -> topology.start(operation));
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
        // Interrupted, because a Lettuce connect never returns once its event loop has stopped.
        environment.connector.shutdownNow();
        subscription.close();
        topology.close();
        environment.driver.close();
        tried.complete(null);
    }

    private void completeWhenOpen(CompletableFuture<Void> open, long limit) {
        if (graceLeft() == 0 || environment.now() >= limit) {
            open.complete(null);
        } else {
            environment.after(MILLISECONDS.toNanos(10), () -> completeWhenOpen(open, limit));
        }
    }

    /** A server that has gone away again is not waited for. */
    private long graceLeft() {
        long now = NANOSECONDS.toMillis(environment.now());
        return topology.batchers.stream()
                .mapToLong(batcher -> batcher.supervisor.isOut() ? 0 : batcher.supervisor.trust.graceLeft(now))
                .max()
                .orElse(0);
    }

    private Reply scanPage(CommandBatcher batcher, String cursor, String pattern) {
        PrimaryConnection primary = batcher.supervisor.primary();
        if (primary == null) {
            throw new LockUnavailableException("A Redis primary is unreachable");
        }
        Request scan = Request.of("SCAN", cursor, "MATCH", pattern, "COUNT", SCAN_PAGE, "TYPE", "string");
        return primary.connection
                .exchange(environment.settings.commandTimeout(), scan)
                .get(0)
                .orThrow();
    }

    private Optional<PrimaryConnection> anyPrimary() {
        return topology.batchers.stream()
                .flatMap(batcher -> Stream.ofNullable(batcher.supervisor.primary()))
                .findAny();
    }
}

package io.github.redislock.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.redislock.LockSettings;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.engine.LockEngine;
import io.github.redislock.engine.Scheduler;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Runs operations of the lock script on whichever primary has their keys, and listens for wake-ups. */
public final class RedisGateway implements AutoCloseable {

    /** Called on I/O threads, so none may block. */
    public interface Events {
        void message(byte[] message);

        /** Messages may have been missed until now. */
        void subscribed();

        /** A primary restarted or was replaced, and may have lost keys. */
        void serverChanged();
    }

    private static final int SCAN_PAGE = 1000;
    private static final int SCAN_PAGES = 100;

    private final Environment environment;
    private final Topology topology;
    private final Subscription subscription;
    private final long answerNanos;

    public RedisGateway(
            RedisConnectionFactory factory,
            LockSettings settings,
            Scheduler scheduler,
            String script,
            String channel,
            Events events) {
        this.environment =
                new Environment(settings, Driver.of(factory, settings.commandTimeout()), scheduler, events, script);
        this.subscription = new Subscription(environment, channel.getBytes(UTF_8), this::anySession);
        this.topology = Topology.of(environment, subscription::renew);
        this.answerNanos = LockEngine.answerNanos(settings);
    }

    /**
     * Connects, now and whenever needed. It waits for the first attempt, so that class loading is not charged to the
     * first lock, but never fails: the application must start while Redis is down.
     */
    public void start() {
        CompletableFuture<Void> tried = topology.start();
        environment.after(answerNanos, () -> tried.complete(null));
        tried.join();
    }

    /** Yields the function's results. It fails with {@link ScriptError} or {@link LockUnavailableException}. */
    public CompletableFuture<List<?>> run(Operation operation) {
        operation.deadline = environment.now() + answerNanos;
        topology.submit(operation);
        return operation.result;
    }

    /** Holds back what this thread runs inside {@code calls} until it returns, so that it goes out together. */
    public void together(Runnable calls) {
        Cork.during(calls);
    }

    public boolean hearsWakeUps() {
        return subscription.isActive();
    }

    /**
     * Passes pages of matching string keys from every primary to {@code visitor} while it returns true. Blocks.
     *
     * @return whether every key was visited
     */
    public boolean scan(String pattern, Predicate<List<byte[]>> visitor) {
        if (topology.shards.isEmpty()) {
            throw new LockUnavailableException("No Redis primary is known");
        }
        boolean complete = true;
        for (Shard shard : topology.shards) {
            String cursor = "0";
            int pages = 0;
            do {
                Reply page = scanPage(shard, cursor, pattern);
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
        environment.driver.close();
        subscription.close();
        topology.close();
    }

    private Reply scanPage(Shard shard, String cursor, String pattern) {
        Session session = shard.link.session();
        if (session == null) {
            throw new LockUnavailableException("A Redis primary is unreachable");
        }
        Request scan = Request.of("SCAN", cursor, "MATCH", pattern, "COUNT", SCAN_PAGE, "TYPE", "string");
        Reply page = session.wire
                .exchange(environment.settings.commandTimeout(), scan)
                .get(0);
        if (page.error() != null) {
            throw new LockUnavailableException("Redis refused: " + page.error());
        }
        return page;
    }

    private Optional<Session> anySession() {
        return topology.shards.stream()
                .flatMap(shard -> Stream.ofNullable(shard.link.session()))
                .findAny();
    }
}

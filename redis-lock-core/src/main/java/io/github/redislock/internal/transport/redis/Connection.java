package io.github.redislock.internal.transport.redis;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.redislock.LockUnavailableException;
import io.github.redislock.internal.concurrent.Futures;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;

/** One connection to one server. Once broken it stays broken. */
public interface Connection extends AutoCloseable {

    /** How many of a client's connections one call of {@link #send} uses at once, if it has no socket of its own. */
    int MAX_SIDE_BY_SIDE = 16;

    /**
     * Sends the requests without blocking. They run in order, and after all earlier ones, only if the connection
     * {@link #isOwnSocket}. The future fails only if the connection breaks.
     */
    CompletableFuture<List<Reply>> send(List<Request> requests);

    /**
     * Does the same for calls of the lock script, which come often enough to be worth a shorter way. Unless it
     * {@link #isOwnSocket}, that may wait for a lock of the client's, so the caller must hold no monitor.
     */
    default CompletableFuture<List<Reply>> sendBatch(List<Request> requests) {
        return send(requests);
    }

    /**
     * Tells whether it is one socket that nobody else uses. Otherwise the requests go side by side on a client's connections,
     * and that client may send one twice without our knowing.
     */
    default boolean isOwnSocket() {
        return true;
    }

    @Override
    void close();

    /** Sends a question of the lock's own. The future fails if the connection breaks or stays silent. */
    default CompletableFuture<List<Reply>> ask(Duration timeout, Request... requests) {
        return send(List.of(requests))
                .copy()
                .orTimeout(timeout.toNanos(), NANOSECONDS)
                .exceptionally(failure -> {
                    throw new LockUnavailableException(
                            failure instanceof TimeoutException
                                    ? "no answer within " + timeout.toMillis() + " ms"
                                    : "the connection broke",
                            failure);
                });
    }

    /** Asks and waits, for the threads that set connections up. */
    default List<Reply> exchange(Duration timeout, Request... requests) {
        try {
            return Futures.get(ask(timeout, requests));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new LockUnavailableException("interrupted", e);
        }
    }
}

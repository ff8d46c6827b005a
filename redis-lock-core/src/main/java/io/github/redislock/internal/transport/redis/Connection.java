package io.github.redislock.internal.transport.redis;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.redislock.LockUnavailableException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;

/** One connection to one server. Once broken it stays broken. */
public interface Connection extends AutoCloseable {

    /**
     * Sends the requests after all earlier ones, without blocking. They run in order, unless all of them are EVALSHA.
     * The future fails only if the connection breaks.
     */
    CompletableFuture<List<Reply>> send(List<Request> requests);

    /** Sends a request whose order does not matter, so that it need not wait for earlier ones or hold up later ones. */
    default CompletableFuture<List<Reply>> sendAside(Request request) {
        return send(List.of(request));
    }

    /** Tells whether a request may be sent twice without our knowing, as a client that reconnects by itself does. */
    default boolean mayResend() {
        return false;
    }

    @Override
    void close();

    /** Sends and waits, for the threads that set connections up. */
    default List<Reply> exchange(Duration timeout, Request... requests) {
        return await(requests.length == 1 ? sendAside(requests[0]) : send(List.of(requests)), timeout);
    }

    private static List<Reply> await(CompletableFuture<List<Reply>> replies, Duration timeout) {
        try {
            return replies.get(timeout.toNanos(), NANOSECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new LockUnavailableException("interrupted", e);
        } catch (ExecutionException e) {
            throw new LockUnavailableException("the connection broke", e.getCause());
        } catch (TimeoutException e) {
            throw new LockUnavailableException("no answer within " + timeout.toMillis() + " ms", e);
        }
    }
}

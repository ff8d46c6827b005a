package io.github.redislock.internal.transport.direct.jedis;

import io.github.redislock.internal.concurrent.LockThreads;
import io.github.redislock.internal.transport.redis.Connection;
import io.github.redislock.internal.transport.redis.Reply;
import io.github.redislock.internal.transport.redis.Request;
import java.io.IOException;
import java.net.Socket;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import java.util.function.Supplier;
import javax.net.ssl.SSLSocket;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.exceptions.JedisDataException;

/** A Jedis connection and the one thread that blocks on it, so that no caller's interrupt or timeout touches it. */
@Slf4j
@RequiredArgsConstructor
final class JedisConnection implements Connection {

    private final redis.clients.jedis.Connection connection;
    private final Socket socket;
    private final Queue<Request> unwritten = new ConcurrentLinkedQueue<>();
    private final ExecutorService thread = Executors.newSingleThreadExecutor(LockThreads.named("jedis"));

    /** Synchronized, so that replies are read in the order in which requests are written. */
    @Override
    public synchronized CompletableFuture<List<Reply>> send(List<Request> requests) {
        unwritten.addAll(requests);
        return submit(() -> {
            write();
            List<Object> values = connection.getMany(requests.size());
            write(); // So that Redis works on the next batch while this one's callers are woken.
            return values.stream().map(JedisConnection::reply).toList();
        });
    }

    CompletableFuture<Void> run(Consumer<redis.clients.jedis.Connection> task) {
        return submit(() -> {
                    task.accept(connection);
                    return connection;
                })
                .thenRun(() -> {});
    }

    @Override
    public void close() {
        thread.shutdown();
        if (socket instanceof SSLSocket) { // Closing one can block behind a stalled read or write.
            LockThreads.named("jedis-close").newThread(this::closeSocket).start();
        } else {
            closeSocket();
        }
    }

    private void write() {
        for (Request request = unwritten.poll(); request != null; request = unwritten.poll()) {
            connection.sendCommand(
                    Protocol.Command.valueOf(request.command()),
                    request.arguments().toArray(byte[][]::new));
        }
        connection.getMany(0); // Flushes.
    }

    private void closeSocket() {
        try {
            socket.close();
        } catch (IOException e) {
            log.debug("Could not close a Redis connection", e);
        }
    }

    private <T> CompletableFuture<T> submit(Supplier<T> task) {
        try {
            return CompletableFuture.supplyAsync(task, thread);
        } catch (RejectedExecutionException closed) {
            return CompletableFuture.failedFuture(closed);
        }
    }

    private static Reply reply(@Nullable Object value) {
        if (value instanceof JedisDataException refusal) {
            return Reply.failed(refusal.getMessage());
        }
        return Reply.of(value);
    }
}

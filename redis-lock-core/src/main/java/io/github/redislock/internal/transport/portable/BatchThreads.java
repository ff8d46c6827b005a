package io.github.redislock.internal.transport.portable;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.internal.concurrent.LockThreads;
import io.github.redislock.internal.transport.redis.Connection;
import io.github.redislock.internal.transport.redis.Reply;
import io.github.redislock.internal.transport.redis.Request;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.IntStream;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** Sends batches through a client that blocks: each on a thread of its own, and never on a caller's. */
@RequiredArgsConstructor
final class BatchThreads {

    private final Function<List<Request>, List<Reply>> client;

    /** It gets a lone batch, since to hand one to a pool takes longer. */
    private final ExecutorService sender = Executors.newSingleThreadExecutor(LockThreads.named("portable"));

    private final ExecutorService helpers = Executors.newCachedThreadPool(LockThreads.named("portable-helper"));

    @GuardedBy("this")
    private final List<CompletableFuture<?>> unanswered = new ArrayList<>();

    synchronized CompletableFuture<List<Reply>> send(List<Request> requests) {
        try {
            unanswered.removeIf(CompletableFuture::isDone);
            CompletableFuture<List<Reply>> replies =
                    CompletableFuture.supplyAsync(() -> run(requests), unanswered.isEmpty() ? sender : helpers);
            unanswered.add(replies);
            return replies;
        } catch (RejectedExecutionException closed) {
            return CompletableFuture.failedFuture(closed);
        }
    }

    /**
     * Follows a batch that a client has sent without blocking. A failure is read on one of these threads, since the
     * client may announce it under a lock that every command of the application needs.
     */
    <T> CompletableFuture<List<Reply>> follow(
            CompletionStage<T> sent, BiFunction<@Nullable T, @Nullable Throwable, List<Reply>> reader) {
        CompletableFuture<List<Reply>> replies = new CompletableFuture<>();
        synchronized (this) {
            if (isClosed()) {
                return CompletableFuture.failedFuture(givenUp());
            }
            unanswered.removeIf(CompletableFuture::isDone);
            unanswered.add(replies);
        }
        sent.whenComplete((value, failure) ->
                replies.completeAsync(() -> reader.apply(value, failure), failure == null ? Runnable::run : helpers));
        return replies;
    }

    static LockUnavailableException givenUp() {
        return new LockUnavailableException("the connection was given up");
    }

    boolean isClosed() {
        return sender.isShutdown();
    }

    /** No thread is interrupted, since some clients would then break a connection that the application shares. */
    void close() {
        List<CompletableFuture<?>> left;
        synchronized (this) {
            sender.shutdown();
            helpers.shutdown();
            left = List.copyOf(unanswered);
        }
        left.forEach(replies -> replies.completeExceptionally(givenUp()));
    }

    /** The requests of one batch need not wait for each other's round trips. */
    private List<Reply> run(List<Request> requests) {
        int size = requests.size();
        if (size == 1) {
            return client.apply(requests);
        }
        int lanes = Math.min(size, Connection.MAX_SIDE_BY_SIDE);
        List<CompletableFuture<List<Reply>>> parts = IntStream.range(0, lanes)
                .mapToObj(lane -> requests.subList(size * lane / lanes, size * (lane + 1) / lanes))
                .map(part -> CompletableFuture.supplyAsync(() -> client.apply(part), helpers))
                .toList();
        CompletableFuture.allOf(parts.toArray(CompletableFuture<?>[]::new)).join();
        return parts.stream().flatMap(part -> part.join().stream()).toList();
    }
}

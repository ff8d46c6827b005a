package io.github.redislock.internal.transport.portable;

import io.github.redislock.LockUnavailableException;
import io.github.redislock.internal.concurrent.LockThreads;
import io.github.redislock.internal.transport.redis.Connection;
import io.github.redislock.internal.transport.redis.Reply;
import io.github.redislock.internal.transport.redis.Request;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;

/** Sends batches through a client that blocks: one batch after another, and never on a caller's thread. */
@RequiredArgsConstructor
final class BatchThreads {

    private final Function<List<Request>, List<Reply>> client;
    private final ExecutorService sender = Executors.newSingleThreadExecutor(LockThreads.named("portable"));
    private final ExecutorService helpers = Executors.newCachedThreadPool(LockThreads.named("portable-helper"));
    private final Queue<CompletableFuture<?>> unanswered = new ConcurrentLinkedQueue<>();

    private final Queue<CompletableFuture<?>> aside = new ConcurrentLinkedQueue<>();

    CompletableFuture<List<Reply>> send(List<Request> requests) {
        return start(
                unanswered,
                () -> CompletableFuture.supplyAsync(() -> run(requests), sender)
                        .thenApplyAsync(Function.identity(), this::deliver));
    }

    CompletableFuture<List<Reply>> sendAside(Request request) {
        return start(aside, () -> CompletableFuture.supplyAsync(() -> client.apply(List.of(request)), helpers));
    }

    boolean isClosed() {
        return sender.isShutdown();
    }

    /** No thread is interrupted, since some clients would then break a connection that the application shares. */
    void close() {
        sender.shutdown();
        helpers.shutdown();
        Stream.concat(unanswered.stream(), aside.stream())
                .forEach(replies ->
                        replies.completeExceptionally(new LockUnavailableException("the connection was given up")));
    }

    private static CompletableFuture<List<Reply>> start(
            Queue<CompletableFuture<?>> open, Supplier<CompletableFuture<List<Reply>>> task) {
        try {
            CompletableFuture<List<Reply>> replies = task.get();
            open.add(replies);
            replies.whenComplete((done, failure) -> open.removeIf(CompletableFuture::isDone));
            return replies;
        } catch (RejectedExecutionException closed) {
            return CompletableFuture.failedFuture(closed);
        }
    }

    /** If another batch is waiting, the sender goes on to that while a helper wakes this one's callers. */
    private void deliver(Runnable completion) {
        if (unanswered.size() > 1) {
            helpers.execute(completion);
        } else {
            completion.run();
        }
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

package io.github.redislock.internal.transport.portable;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.redislock.LockUnavailableException;
import io.github.redislock.internal.concurrent.LockThreads;
import io.github.redislock.internal.transport.redis.Errors;
import io.github.redislock.internal.transport.redis.Reply;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.Message;
import org.springframework.data.redis.connection.MessageListener;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.SubscriptionListener;

/**
 * One subscription through a factory, on a thread of its own because Jedis blocks for as long as it lasts.
 *
 * <p>Spring's listener container is not used. When Redis denies SUBSCRIBE, it gives a Jedis connection back to the pool
 * with an unread reply, and whoever borrows that next gets the wrong answers.
 */
@Slf4j
@RequiredArgsConstructor
final class PortableSubscription implements MessageListener, SubscriptionListener {

    private static final Executor NEW_THREAD =
            task -> LockThreads.named("subscription").newThread(task).start();

    private final Consumer<byte[]> onMessage;
    private final CompletableFuture<Void> subscribed = new CompletableFuture<>();
    private final CompletableFuture<Void> ended = new CompletableFuture<>();
    private final CompletableFuture<Void> unsubscribed = new CompletableFuture<>();
    private final CompletableFuture<Void> closed = new CompletableFuture<>();
    private volatile FactoryClient client = FactoryClient.OTHER;

    /** Blocks until it is subscribed. The future completes when it ends, and ends it when completed. */
    CompletableFuture<Void> start(RedisConnectionFactory factory, Duration timeout, byte[]... channels) {
        RedisConnection connection = factory.getConnection();
        client = FactoryClient.of(connection);
        Thread listener = LockThreads.named("subscription").newThread(() -> {
            try {
                listen(connection, channels);
            } finally {
                closed.complete(null);
            }
        });
        listener.start();
        try {
            subscribed.get(timeout.toNanos(), NANOSECONDS);
            return ended;
        } catch (InterruptedException | ExecutionException | TimeoutException e) {
            ended.complete(null);
            // Jedis would stop listening while still subscribed, and the next to borrow its connection get wrong
            // replies.
            if (!subscribed.isDone() && !client.isJedis()) {
                listener.interrupt(); // Redisson would wait for ever if it were shut down now.
            }
            throw new LockUnavailableException("could not subscribe", e);
        }
    }

    /** Tells whether its client takes it along to a new primary. */
    boolean movesByItself() {
        return client == FactoryClient.REDISSON;
    }

    /** Waits for it to let go of its connection, which some clients can no longer do once they have been shut down. */
    void awaitClosed(Duration timeout) {
        closed.completeOnTimeout(null, timeout.toNanos(), NANOSECONDS).join();
    }

    @Override
    public void onChannelSubscribed(byte[] channel, long count) {
        subscribed.complete(null);
    }

    /**
     * On a Cluster, Jedis gives the connection back to its pool as soon as this returns. If the thread that unsubscribed
     * had yet to empty its buffer, the next borrower would send that command again and get wrong replies from then on.
     */
    @Override
    public void onChannelUnsubscribed(byte[] channel, long count) {
        if (client.isJedis()) {
            unsubscribed.join();
        }
    }

    @Override
    public void onMessage(Message message, byte @Nullable [] pattern) {
        onMessage.accept(message.getBody());
    }

    private void listen(RedisConnection connection, byte[][] channels) {
        subscribed
                .thenCompose(done -> ended)
                .thenRunAsync(() -> requireNonNull(connection.getSubscription()).close(), NEW_THREAD)
                .whenComplete((done, broken) -> unsubscribed.complete(null));
        try {
            connection.subscribe(this, channels);
            subscribed.complete(null);
        } catch (RuntimeException e) {
            Thread.interrupted(); // It has had its effect, and would get in the way of closing.
            subscribed.completeExceptionally(e);
            ended.complete(null);
            if (Reply.isDenial(Errors.reason(e))) {
                return; // The connection is kept, since closing it would leave that unread reply.
            }
        }
        unsubscribed.join();
        try {
            // Jedis's pool would lend it again, even if it is to a primary that Sentinel has replaced meanwhile.
            if (client == FactoryClient.POOLED_JEDIS) {
                BorrowedConnection.hangUp(connection);
            }
            connection.close();
        } catch (RuntimeException e) {
            log.debug("Could not close a subscription", e);
        }
    }
}

package io.github.redislock.internal.transport;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.transport.primary.Connector;
import io.github.redislock.internal.transport.primary.Layout;
import io.github.redislock.internal.transport.primary.Policy;
import io.github.redislock.internal.transport.primary.PrimaryConnection;
import io.github.redislock.internal.transport.primary.Warnings;
import io.github.redislock.internal.transport.redis.Errors;
import io.github.redislock.internal.transport.redis.Reply;
import io.github.redislock.internal.transport.redis.Request;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import lombok.RequiredArgsConstructor;

/** This process's one subscription, to a channel of its own. Messages are only hints, so it may be down for good. */
@RequiredArgsConstructor
final class Subscription {

    private static final long RETRY_NANOS = MILLISECONDS.toNanos(200);
    private static final long DENIED_RETRY_NANOS = SECONDS.toNanos(60);
    private static final long MAX_RETRY_NANOS = MINUTES.toNanos(60);
    private static final int HEARTBEATS_BETWEEN_TESTS = 6;

    private final Scheduler scheduler;
    private final Policy policy;
    private final Connector connector;
    private final Warnings warnings;
    private final Transport.Events events;
    private final byte[] channel;
    private final Supplier<Optional<PrimaryConnection>> anyPrimary;

    private final AtomicBoolean connecting = new AtomicBoolean();
    private final AtomicLong attempts = new AtomicLong();
    private volatile CompletableFuture<Void> ended = CompletableFuture.completedFuture(null);
    private volatile long heardAt;
    private volatile boolean closed;

    /** It grows while attempts fail, since a proxy that has no subscriptions may only hang up. */
    private volatile long retryNanos = RETRY_NANOS;

    private volatile boolean reachesEveryServer;

    /** Tells whether wake-ups can be counted on. Of several servers behind a proxy, it hears only one. */
    boolean hearsAll() {
        return reachesEveryServer && !ended.isDone();
    }

    /** Subscribes afresh. Whatever broke a command connection may have left this one silently dead. */
    void renew() {
        if (!closed && connecting.compareAndSet(false, true)) {
            connector.inBackground(this::subscribe);
        }
    }

    void close() {
        closed = true;
        ended.complete(null);
    }

    private void receive(byte[] message) {
        heardAt = scheduler.now();
        events.message(message);
    }

    /** A firewall or proxy can drop a quiet subscription without a word, so one that is quiet is sent a message. */
    private void testLater(CompletableFuture<Void> tested) {
        long period = HEARTBEATS_BETWEEN_TESTS * policy.heartbeatNanos();
        scheduler.after(period, () -> {
            if (!tested.isDone()) {
                testLater(tested);
                anyPrimary
                        .get()
                        .filter(any -> scheduler.now() - heardAt > period / 2)
                        .ifPresent(primary -> test(tested, primary));
            }
        });
    }

    private void test(CompletableFuture<Void> tested, PrimaryConnection primary) {
        long sentAt = scheduler.now();
        primary.connection.send(List.of(Request.of("PUBLISH", channel, "t"))).thenAccept(replies -> {
            if (replies.get(0).error() == null) {
                scheduler.after(policy.answerNanos(), () -> {
                    if (heardAt < sentAt) {
                        tested.complete(null);
                    }
                });
            }
        });
    }

    private void subscribe() {
        ended.complete(null);
        try {
            anyPrimary.get().ifPresent(primary -> {
                ended = connector.subscribe(primary.address, channel, this::receive);
                retryNanos = RETRY_NANOS;
                reachesEveryServer = primary.layout != Layout.PROXY;
                testLater(ended);
                events.subscribed();
            });
        } catch (RuntimeException e) {
            retryNanos = Math.min(MAX_RETRY_NANOS, retryNanos * 2);
            if (Reply.isDenial(Errors.reason(e))) {
                retryNanos = DENIED_RETRY_NANOS;
                warnings.once("Redis denies SUBSCRIBE, so waiters poll. Grant +subscribe, +publish and the channels &"
                        + policy.names().channel("*") + " for quicker hand-offs");
            }
        } finally {
            connecting.set(false);
        }
        if (closed) {
            close();
        }
        long attempt = attempts.incrementAndGet();
        ended.whenComplete((done, failure) -> scheduler.after(retryNanos, () -> {
            if (attempt == attempts.get()) {
                renew();
            }
        }));
    }
}

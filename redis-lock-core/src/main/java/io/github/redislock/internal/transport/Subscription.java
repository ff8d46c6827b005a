package io.github.redislock.internal.transport;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import lombok.RequiredArgsConstructor;

/** This process's one subscription, to a channel of its own. Messages are only hints, so it may be down for good. */
@RequiredArgsConstructor
final class Subscription {

    private static final long RETRY_NANOS = MILLISECONDS.toNanos(200);
    private static final long DENIED_RETRY_NANOS = SECONDS.toNanos(60);
    private static final int HEARTBEATS_BETWEEN_TESTS = 6;

    private final Environment environment;
    private final byte[] channel;
    private final Supplier<Optional<PrimaryConnection>> anyPrimary;

    private final AtomicBoolean connecting = new AtomicBoolean();
    private volatile CompletableFuture<Void> ended = CompletableFuture.completedFuture(null);
    private volatile long heardAt;
    private volatile boolean closed;

    boolean isActive() {
        return !ended.isDone();
    }

    /** Subscribes afresh. Whatever broke a command connection may have left this one silently dead. */
    void renew() {
        if (!closed && connecting.compareAndSet(false, true)) {
            environment.connector.execute(this::subscribe);
        }
    }

    void close() {
        closed = true;
        ended.complete(null);
    }

    private void receive(byte[] message) {
        heardAt = environment.now();
        environment.events.message(message);
    }

    /** A firewall or proxy can drop a quiet subscription without a word, so one that is quiet is sent a message. */
    private void testLater(CompletableFuture<Void> tested) {
        long period = MILLISECONDS.toNanos(HEARTBEATS_BETWEEN_TESTS * environment.timing.heartbeat());
        environment.after(period, () -> {
            if (!tested.isDone()) {
                testLater(tested);
                anyPrimary
                        .get()
                        .filter(any -> environment.now() - heardAt > period / 2)
                        .ifPresent(primary -> test(tested, primary));
            }
        });
    }

    private void test(CompletableFuture<Void> tested, PrimaryConnection primary) {
        long sentAt = environment.now();
        primary.connection.send(List.of(Request.of("PUBLISH", channel, "t"))).thenAccept(replies -> {
            if (replies.get(0).error() == null) {
                environment.after(environment.answerNanos, () -> {
                    if (heardAt < sentAt) {
                        tested.complete(null);
                    }
                });
            }
        });
    }

    private void subscribe() {
        ended.complete(null);
        long retryNanos = RETRY_NANOS;
        try {
            anyPrimary.get().ifPresent(primary -> {
                ended = environment.driver.subscribe(primary.address, channel, this::receive);
                testLater(ended);
                environment.events.subscribed();
            });
        } catch (RuntimeException e) {
            if (Reply.isDenial(Environment.reason(e))) {
                retryNanos = DENIED_RETRY_NANOS;
                environment.warnOnce(
                        "Redis denies SUBSCRIBE, so waiters poll. Grant +subscribe, +publish and the channels &"
                                + environment.settings.keyPrefix() + "wake:* for quicker hand-offs");
            }
        } finally {
            connecting.set(false);
        }
        if (closed) {
            close();
        }
        long delay = retryNanos;
        ended.whenComplete((done, failure) -> environment.after(delay, () -> {
            if (!isActive()) {
                renew();
            }
        }));
    }
}

package io.github.redislock.engine;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.redislock.LockUnavailableException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** Retries releases and withdrawals in the background, so that an outage orphans no key. */
@RequiredArgsConstructor
public final class Cleanups {

    private static final long RETRY_NANOS = MILLISECONDS.toNanos(100);

    private final Scheduler scheduler;
    private final AtomicInteger pending = new AtomicInteger();
    private volatile @Nullable CompletableFuture<Void> settled;

    /** Sends {@code command} until Redis answers or {@code forNanos} pass, and returns the first attempt. */
    public CompletableFuture<Boolean> send(long forNanos, Supplier<CompletableFuture<Boolean>> command) {
        pending.incrementAndGet();
        return attempt(scheduler.now() + forNanos, command);
    }

    /** Waits a while for what is pending, as the last step before the connections close. */
    public void settle(Duration limit) {
        CompletableFuture<Void> done = new CompletableFuture<>();
        settled = done;
        if (pending.get() > 0) {
            Scheduler.Timer timer = scheduler.at(scheduler.now() + limit.toNanos(), () -> done.complete(null));
            done.join();
            timer.cancel();
        }
    }

    private CompletableFuture<Boolean> attempt(long until, Supplier<CompletableFuture<Boolean>> command) {
        CompletableFuture<Boolean> answer = command.get();
        answer.whenComplete((done, failure) -> {
            if (failure != null
                    && Futures.cause(failure) instanceof LockUnavailableException
                    && scheduler.now() < until) {
                scheduler.at(scheduler.now() + RETRY_NANOS, () -> attempt(until, command));
            } else if (pending.decrementAndGet() == 0 && settled != null) {
                settled.complete(null);
            }
        });
        return answer;
    }
}

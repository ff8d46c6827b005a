package io.github.redislock.internal.recipe;

import io.github.redislock.Lease;
import io.github.redislock.Limits;
import io.github.redislock.LockLostException;
import io.github.redislock.Lockable;
import io.github.redislock.LockedAction;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;

/**
 * One spell of leadership. It is ended as soon as its lease is lost or its work is to stop, so that work which ignores interrupts can
 * see that. The key itself is kept until the work has ended.
 */
@Slf4j
@RequiredArgsConstructor
final class Term implements Lease {

    /** Work that ends at once would otherwise spin. */
    static final long PAUSE_MILLIS = 100;

    static final long PAUSE_AFTER_FAILURE_MILLIS = 1000;

    private final Lease lease;
    private final BiFunction<String, Runnable, Thread> threads;
    private final CompletableFuture<Void> over = new CompletableFuture<>();

    static Lockable forALeader(Lockable lockable) {
        return lockable.holdingAtMost(Limits.MAX_PERIOD).named("leader");
    }

    /** Also clears an interrupt that was meant for the last term. */
    static void rest(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException deposedOrWithdrawn) {
            log.trace("A pause between two terms was cut short");
        }
    }

    /** Runs the work. Returns what it failed with, unless that only says that this term is over. */
    @Nullable
    Throwable serve(LockedAction<?> work) {
        try {
            work.run(this);
            return null;
        } catch (Throwable failure) {
            return failure instanceof InterruptedException || (failure instanceof LockLostException && !isHeld())
                    ? null
                    : failure;
        }
    }

    void end() {
        over.complete(null);
    }

    @Override
    public String key() {
        return lease.key();
    }

    @Override
    public long fencingToken() {
        return lease.fencingToken();
    }

    @Override
    public boolean isHeld() {
        return !over.isDone() && lease.isHeld();
    }

    @Override
    public void ensureHeld() {
        lease.ensureHeld();
        if (over.isDone()) {
            throw new LockLostException(
                    "Lock '" + key() + "' was lost: its leadership was closed or stopped", List.of(key()));
        }
    }

    @Override
    public void onLost(Runnable callback) {
        Limits.present("callback", callback);
        over.thenRunAsync(
                        callback, task -> threads.apply("redis-lock-loss", task).start())
                .exceptionally(failure -> {
                    log.error("A lock callback failed", failure);
                    return null;
                });
    }
}

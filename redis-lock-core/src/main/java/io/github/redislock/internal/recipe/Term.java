package io.github.redislock.internal.recipe;

import io.github.redislock.Lease;
import io.github.redislock.Limits;
import io.github.redislock.LockLostException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;

/**
 * One spell of leadership. It ends as soon as the candidacy is withdrawn, so that work which ignores interrupts can
 * see that. The key itself is kept until the work has ended.
 */
@Slf4j
@RequiredArgsConstructor
final class Term implements Lease {

    private final Lease lease;
    private final Executor callbacks;
    private final CompletableFuture<Void> withdrawn = new CompletableFuture<>();

    void withdraw() {
        withdrawn.complete(null);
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
        return !withdrawn.isDone() && lease.isHeld();
    }

    @Override
    public void ensureHeld() {
        lease.ensureHeld();
        if (withdrawn.isDone()) {
            throw new LockLostException(
                    "Lock '" + key() + "' was lost: its leadership was closed or stopped", List.of(key()));
        }
    }

    @Override
    public void onLost(Runnable callback) {
        Limits.present("callback", callback);
        AtomicBoolean told = new AtomicBoolean();
        Runnable once = () -> {
            if (told.compareAndSet(false, true)) {
                callback.run();
            }
        };
        lease.onLost(once);
        withdrawn.thenRunAsync(once, callbacks).exceptionally(failure -> {
            log.error("A lock callback failed", failure);
            return null;
        });
    }
}

package io.github.redislock.internal.engine.scope;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Orders the asynchronous calls that would all re-enter one key. Unlike calls on a thread they can run side by side,
 * and would then lose each other's updates under the very lock that should prevent it.
 */
final class SiblingQueue {

    static final CompletableFuture<Void> NOW = CompletableFuture.completedFuture(null);

    @GuardedBy("this")
    private final Map<HeldKey.Name, CompletableFuture<Void>> last = new HashMap<>();

    /** Queues for a key until {@code done}. The future completes at its turn. */
    synchronized CompletableFuture<Void> join(HeldKey.Name name, CompletableFuture<Void> done) {
        CompletableFuture<Void> before = last.getOrDefault(name, NOW);
        CompletableFuture<Void> after = CompletableFuture.allOf(before, done);
        last.put(name, after);
        after.thenRun(() -> forget(name, after));
        return before;
    }

    private synchronized void forget(HeldKey.Name name, CompletableFuture<Void> turn) {
        last.remove(name, turn);
    }
}

package io.github.redislock.internal.engine;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Orders the asynchronous calls that would all re-enter one key. Unlike calls on a thread they can run side by side,
 * and would then lose each other's updates under the very lock that should prevent it.
 */
final class SiblingQueue {

    private static final CompletableFuture<Void> NOW = CompletableFuture.completedFuture(null);

    @GuardedBy("this")
    private final Map<HeldKey.Name, CompletableFuture<Void>> last = new HashMap<>();

    /** Queues for each key that {@code owner} could borrow, until {@code done}. The future completes at its turn. */
    static CompletableFuture<Void> take(Owner owner, List<HeldKey.Name> names, CompletableFuture<Void> done) {
        if (names.size() == 1) {
            return take(owner, names.get(0), done);
        }
        // All at once, so that two calls for the same keys stand in the same order for each.
        synchronized (SiblingQueue.class) {
            return CompletableFuture.allOf(
                    names.stream().map(name -> take(owner, name, done)).toArray(CompletableFuture<?>[]::new));
        }
    }

    private static CompletableFuture<Void> take(Owner owner, HeldKey.Name name, CompletableFuture<Void> done) {
        Owner lender = owner.lenderOf(name);
        return lender == null ? NOW : lender.siblings.join(name, done);
    }

    private synchronized CompletableFuture<Void> join(HeldKey.Name name, CompletableFuture<Void> done) {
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

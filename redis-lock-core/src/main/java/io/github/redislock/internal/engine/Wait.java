package io.github.redislock.internal.engine;

import io.github.redislock.LockException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One call's wait for its keys. It yields a handle for each, or none if a key was busy until the end. */
abstract class Wait extends CompletableFuture<List<LeaseHandle>> {

    /** The owner id of a holder that was in the way when it ended as busy; empty if none is known. */
    volatile String holder = "";

    /** Returns the key that it is queued for, or null between two. */
    abstract @Nullable String awaitedKey();

    /** Returns what it has won so far, and keeps while it waits. */
    List<LeaseHandle> wonSoFar() {
        return List.of();
    }

    /** Takes it out of its queue, and fails it. */
    abstract void giveUp(LockException reason);

    static Wait refused(LockException reason) {
        Wait wait = new Wait() {
            @Override
            @Nullable
            String awaitedKey() {
                return null;
            }

            @Override
            void giveUp(LockException reason) {
                completeExceptionally(reason);
            }
        };
        wait.giveUp(reason);
        return wait;
    }
}

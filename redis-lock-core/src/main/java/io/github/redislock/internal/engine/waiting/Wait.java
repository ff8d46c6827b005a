package io.github.redislock.internal.engine.waiting;

import io.github.redislock.LockException;
import io.github.redislock.internal.engine.deadlock.WatchedWait;
import io.github.redislock.internal.engine.lease.LeaseHandle;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One call's wait for its keys. It yields a handle for each, or none if a key was busy until the end. */
public class Wait extends CompletableFuture<List<LeaseHandle>> implements WatchedWait {

    /** The owner id of a holder that was in the way when it ended as busy; empty if none is known. */
    public volatile String holder = "";

    static Wait refused(LockException reason) {
        Wait wait = new Wait();
        wait.giveUp(reason);
        return wait;
    }

    @Override
    public @Nullable String awaitedKey() {
        return null;
    }

    @Override
    public void giveUp(LockException reason) {
        completeExceptionally(reason);
    }
}

package io.github.redislock.internal.engine.deadlock;

import io.github.redislock.LockException;
import io.github.redislock.internal.engine.lease.LeaseHandle;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A caller's wait, as far as finding deadlocks is concerned. */
public interface WatchedWait {

    /** Returns the key that it is queued for, or null between two. */
    @Nullable
    String awaitedKey();

    /** Returns what it has won so far, and keeps while it waits. */
    default List<LeaseHandle> wonSoFar() {
        return List.of();
    }

    /** Takes it out of its queue, and fails it. */
    void giveUp(LockException reason);

    boolean isDone();
}

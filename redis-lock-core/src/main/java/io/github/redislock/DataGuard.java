package io.github.redislock;

import java.util.Optional;

/**
 * Looks after the database work of a thread that takes a lock. Add it with {@link LockAdmin#addListener}. It
 * hears none of the events of other listeners.
 * Every method is called on the caller's own thread.
 */
public interface DataGuard extends LockListener {

    /** Says why work in this thread's transaction could not see what the last holder committed, if that is so. */
    default Optional<String> whyReadsWouldBeStale() {
        return Optional.empty();
    }

    /** What the thread read until now may have been changed by another holder. */
    default void lockAcquired() {}

    /** Tells whether the thread has a pooled connection, which it would keep from others while it waits. */
    default boolean keepsAConnection() {
        return false;
    }
}

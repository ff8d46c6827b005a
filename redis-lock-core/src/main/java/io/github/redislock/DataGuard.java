package io.github.redislock;

import java.util.Optional;

/**
 * Looks after the database work of a thread that takes a lock. It is added as a listener, so that it gets through a
 * decorator too. Every method is called on the caller's own thread.
 */
public interface DataGuard extends LockListener {

    /** Says why work in this thread's transaction could not see what the last holder committed, if that is so. */
    default Optional<String> whyReadsWouldBeStale() {
        return Optional.empty();
    }

    /** What the thread read until now may have been changed by another holder. */
    default void lockAcquired() {}

    default boolean keepsAConnection() {
        return false;
    }
}

package io.github.redislock;

import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;

/**
 * Hears what happens to locks, by {@linkplain Lockable#named name} and never by key. It is called on the thread of the
 * caller that it is about, or on a callback thread, so a slow one delays nobody else. What it throws is logged and
 * ignored.
 */
public interface LockListener {

    /** How a wait ended. */
    enum Outcome {
        ACQUIRED,
        BUSY,
        UNAVAILABLE,
        /** Interrupted or cancelled. */
        CANCELLED,
        /** Refused for another reason, such as a key that is not a lock. */
        FAILED
    }

    /** Called on the caller's thread as it asks for a lock, except on re-entry. The result is told how that ended. */
    default Consumer<Outcome> waitStarted(String name) {
        return outcome -> {};
    }

    /** A holder closed its lease on one key, whether or not it had been lost. */
    default void released(String name, Duration heldFor) {}

    /** A lease on one key was lost. */
    default void lost(String name) {}

    /** A renewal got no usable answer, and will be retried while the lease lasts. */
    default void renewalFailed(String name) {}

    /** A primary may have forgotten locks, and grants none until it has recovered. In a Cluster several may at once. */
    default void recoveryBegan(String cause) {}

    /**
     * A recovery is over, or its primary is no longer used. This is called once for each {@link #recoveryBegan}.
     *
     * @param absent up to ten of the processes that did not answer the roll call
     */
    default void recoveryEnded(Duration length, List<LockAdmin.Party> absent) {}

    /** A run of a job has ended in this process, or this process has found that the one before its own was abandoned. */
    default void jobEnded(String job, JobRun run) {}
}

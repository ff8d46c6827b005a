package io.github.redislock;

import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * Work that runs once for each tick, across all processes. A tick is any instant that they all work out alike, such as the
 * start of the day for a daily job. A job is immutable and costs nothing to make.
 */
public interface Job {

    /** How long a tick is tried for while Redis is unavailable, unless the {@link Terms} say otherwise. */
    Duration PATIENCE = Duration.ofMinutes(5);

    /** How long a tick usually waits for the mutex. Another process may hold it for a moment, only to find that its tick has run. */
    Duration MAX_WAIT = Duration.ofMillis(250);

    /**
     * How a scheduler wants its ticks run.
     *
     * @param lock what a run holds. It must include the mutex that has the job's name
     * @param maxWait how long a tick waits for an earlier run to end, before it is skipped
     * @param patience how long a tick is tried for, while Redis is unavailable or a dead process has the lock
     * @param condition asked under the lock, perhaps more than once. If it is false, the tick is neither run nor recorded
     * @param ifSkipped is told of a tick that is skipped because the lock stayed busy
     */
    record Terms(
            Lockable lock,
            Duration maxWait,
            Duration patience,
            BooleanSupplier condition,
            Consumer<LockBusyException> ifSkipped) {}

    /**
     * Runs {@code work} on this thread, under the mutex that has the job's name, unless some process has begun this tick or
     * a later one. A tick that comes during an earlier run is skipped, once a renewal has shown that run to be alive. One
     * whose run fails is not repeated.
     *
     * @return false if it was not ours to run
     * @throws IllegalArgumentException if the tick is over 3650 days ahead, since that would keep all real ones from running
     * @throws LockUnavailableException if Redis stayed unavailable for {@link #PATIENCE}, or until the application began to stop
     * @throws LockLostException if the lease was lost during the work
     * @throws LockException if the thread was interrupted before the work began, which leaves its flag set
     */
    <E extends Exception> boolean runOnce(Instant tick, LockedAction<E> work) throws E;

    /**
     * Returns the latest run in any process, unless there has been none for 400 days.
     *
     * @throws LockUnavailableException if Redis did not answer or refused
     */
    Optional<JobRun> lastRun();

    /** Returns the same job, with runs on other terms. */
    Job on(Terms terms);
}

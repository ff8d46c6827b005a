package io.github.redislock;

import java.time.Instant;
import java.util.Optional;

/**
 * One run of a {@link Job}. Its times are by the clock of the process that ran it.
 *
 * @param ended empty while it is running, and if it was abandoned
 */
public record JobRun(Instant tick, LockAdmin.Party ranBy, Instant began, Optional<Instant> ended, Outcome outcome) {

    /** How it stands. */
    public enum Outcome {
        RUNNING,
        SUCCEEDED,
        /** The work threw, or its lease was lost. */
        FAILED,
        /** Its process died, or lost the lock and could not say how it ended. */
        ABANDONED
    }
}

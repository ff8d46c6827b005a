package io.github.redislock.internal.store;

/**
 * A request about a lease that this process has. It finds out whether the store still has it.
 *
 * @param until when the lease is to end
 * @param neededBy when the holder stops believing in the lease; the most urgent are sent first
 * @param patient whether to wait for the store until then, instead of failing after the command timeout
 */
public record Renewal(LeaseId lease, Purpose purpose, long until, long neededBy, boolean patient) {

    /** What it does besides. */
    public enum Purpose {
        EXTEND,
        /** Nothing. */
        CHECK,
        /** Turns a mutex into a shared lock with no gap, and extends it. Sent again, it only extends. */
        DOWNGRADE,
        /** Leaves the lease to expire with no holder and no session, and has the next waiter learn of that. */
        LEAVE_TO_EXPIRE
    }
}

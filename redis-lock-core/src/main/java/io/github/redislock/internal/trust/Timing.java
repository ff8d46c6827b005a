package io.github.redislock.internal.trust;

/**
 * The periods that the rules use, in milliseconds.
 *
 * @param grace the longest that a holder believes in a lease without hearing from Redis; zero for no protection
 * @param heartbeat how often each server is looked at
 */
public record Timing(long grace, long heartbeat) {

    /** No holder can be cut off from a server on loopback, so this is time enough for all of them to speak up. */
    private static final long LOOPBACK_WAIT = 1000;

    /** The heartbeat is a twentieth of the lease, from 100 to 500 ms. */
    public static Timing of(long lease, long grace) {
        return new Timing(grace, Math.max(100, Math.min(500, lease / 20)));
    }

    /** How long a look at the witness, or an answer from the authority, may be acted on. */
    public long freshness() {
        return 2 * heartbeat;
    }

    /** How long every process goes on waiting for a replica that has stopped. */
    public long patience() {
        return 6 * heartbeat;
    }

    long shortenedOnLoopback(long fullWait, boolean loopback) {
        return loopback ? Math.min(fullWait, LOOPBACK_WAIT) : fullWait;
    }
}

package io.github.redislock.internal.transport.batch;

import static java.util.concurrent.TimeUnit.MICROSECONDS;

import io.github.redislock.internal.transport.primary.Layout;
import io.github.redislock.internal.transport.primary.PrimaryConnection;
import java.util.List;

/**
 * How many batches may be on their way to one primary. Few and large ones cost both sides the least work, but whoever
 * waits for room waits for a part of a round trip. So the further away the server is, the more there may be.
 */
final class InFlightLimit {

    /** To wait for less than this costs a caller less than one more script costs everybody. */
    private static final long WORTH_A_BATCH_NANOS = MICROSECONDS.toNanos(125);

    private static final int MOST = 16;

    /** Each may take a connection from the application's pool, which by default has eight. */
    private static final int MOST_THROUGH_A_FACTORY = 4;

    /** One for Redis to work on, while the callers of the other are woken. On a Cluster the other nodes fill that gap. */
    private static final int TAKING_TURNS = 2;

    /** Where either side is busy, a script for fewer operations costs more than taking turns saves. */
    private static final int WORTH_A_TURN = 20;

    private InFlightLimit() {}

    /** A renewal never has more ahead of it than about two full batches, or two WAITs. */
    static boolean hasRoom(PrimaryConnection primary, List<Batch> inFlight, int waiting) {
        boolean ownSocket = primary.connection.isOwnSocket();
        int operations = 0;
        for (Batch batch : inFlight) {
            if (!ownSocket && batch.scripts.size() > 1) {
                return false; // It has a connection for each script, and may need the whole pool.
            }
            operations +=
                    batch.acksWanted > 0 ? Backlog.MAX_BATCH : Math.min(Backlog.MAX_BATCH, batch.operations.size());
        }
        long worthSending = Math.max(
                takesTurns(primary, waiting) ? TAKING_TURNS : 1,
                1 + primary.shortestRoundTripNanos() / WORTH_A_BATCH_NANOS);
        return inFlight.size() < Math.min(worthSending, ownSocket ? MOST : mostThroughAFactory(primary, inFlight))
                && operations < TAKING_TURNS * Backlog.MAX_BATCH;
    }

    /**
     * A reply that took much longer than the quickest has waited for Redis or for this process. Through a factory there is
     * always room for a second batch, since the first may be on a pooled connection that has stalled.
     */
    private static boolean takesTurns(PrimaryConnection primary, int waiting) {
        boolean busy = primary.roundTripNanos > primary.shortestRoundTripNanos() + WORTH_A_BATCH_NANOS;
        return primary.layout != Layout.CLUSTER
                && (!busy || waiting >= WORTH_A_TURN || !primary.connection.isOwnSocket());
    }

    /**
     * In a small pool they take turns, and so do renewals and heartbeats. The last must still arrive in time. A full one
     * may always be followed by another, or thousands of leases could not be renewed.
     */
    private static long mostThroughAFactory(PrimaryConnection primary, List<Batch> inFlight) {
        boolean full = !inFlight.isEmpty() && inFlight.get(0).operations.size() >= Backlog.MAX_BATCH;
        long inTime = Batch.MIN_WINDOW_NANOS / Math.max(1, primary.roundTripNanos);
        return Math.max(full ? TAKING_TURNS : 1, Math.min(MOST_THROUGH_A_FACTORY, inTime));
    }
}

package io.github.redislock.internal.transport.batch;

import static java.util.concurrent.TimeUnit.MICROSECONDS;

import io.github.redislock.internal.transport.primary.Layout;
import io.github.redislock.internal.transport.primary.Policy;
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

    /** One for Redis to work on, while the callers of the other are woken. On a Cluster the other nodes fill that gap. */
    private static final int TAKING_TURNS = 2;

    private InFlightLimit() {}

    static boolean hasRoom(PrimaryConnection primary, List<Batch> inFlight) {
        if (inFlight.isEmpty()) {
            return true;
        } else if (!primary.connection.isOwnSocket()) {
            // Through a factory the second only waits for the first, and if that takes long it would be too late.
            return inFlight.size() < least(primary) && primary.roundTripNanos < Policy.RETRY_NANOS;
        }
        return inFlight.size() < least(primary) || hasRoomOnTheWay(primary, inFlight);
    }

    private static int least(PrimaryConnection primary) {
        return primary.layout == Layout.CLUSTER ? 1 : TAKING_TURNS;
    }

    /** A renewal still has no more ahead of it than two full batches, or one WAIT. */
    private static boolean hasRoomOnTheWay(PrimaryConnection primary, List<Batch> inFlight) {
        int operations = 0;
        boolean waits = false;
        for (Batch batch : inFlight) {
            operations += batch.operations.size();
            waits |= batch.acksWanted > 0;
        }
        return inFlight.size() < MOST
                && inFlight.size() <= primary.shortestRoundTripNanos() / WORTH_A_BATCH_NANOS
                && (inFlight.size() < TAKING_TURNS || (!waits && operations < TAKING_TURNS * Backlog.MAX_BATCH));
    }
}

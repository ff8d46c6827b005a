package io.github.redislock.internal.transport.batch;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The primary that a replay is for. */
public interface ReplayTarget {
    boolean covers(int slot);

    /** Tells whether it came back with no data, and so with no lock that was released. */
    boolean wasEmpty();

    /** Tells whether it has the last word on a lock that it will not have put back. */
    boolean isBelieved();

    /** Runs a part of the replay, which does nothing after {@code until}. */
    CompletableFuture<List<?>> run(Operation operation, long until);
}

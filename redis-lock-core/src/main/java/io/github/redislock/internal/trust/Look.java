package io.github.redislock.internal.trust;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a heartbeat saw on a primary.
 *
 * @param askedAt when it was sent, by this process's clock
 * @param answeredAt when the reply came, by the same clock
 * @param serverTime the server's clock
 * @param offset the primary's replication offset
 */
public record Look(
        long askedAt,
        long answeredAt,
        long serverTime,
        @Nullable Witness witness,
        Eviction eviction,
        long offset,
        List<Replica> replicas) {

    /** Which keys the server may evict. */
    public enum Eviction {
        NONE,
        EXPIRING_KEYS,
        ANY_KEY,
        /** The server denies INFO, so its replicas are unknown too. */
        UNKNOWN;

        public boolean mayTakeAnyKey() {
            return this == ANY_KEY || this == UNKNOWN;
        }
    }

    /**
     * An attached replica.
     *
     * @param offset what it has acknowledged: zero while it loads, and for a tool that only poses as a replica
     * @param responsive whether it has been heard from in the last second or two
     */
    public record Replica(String name, long offset, boolean responsive) {}

    /** Returns the replicas that have acknowledged anything at or past an offset. */
    List<String> replicasAt(long least) {
        return replicas.stream()
                .filter(replica -> replica.responsive() && replica.offset() >= Math.max(1, least))
                .map(Replica::name)
                .toList();
    }
}

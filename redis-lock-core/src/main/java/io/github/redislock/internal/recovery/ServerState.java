package io.github.redislock.internal.recovery;

import java.util.BitSet;
import java.util.List;
import java.util.Set;
import lombok.Builder;

/**
 * A primary's answer to a {@link Heartbeat}. Times are by its own clock.
 *
 * @param epoch names a stretch of time in which it has forgotten nothing
 * @param recovering whether the roll call with which that epoch began is still going on
 * @param call names the roll call that is going on, or is zero. It covers the slots in {@code calling}
 * @param cause of the latest roll call, which has the times {@code began}, {@code until} at the latest, and {@code ended}
 * @param open the slots in which it may grant
 * @param answered whether it has this process's answer to {@code call}
 * @param absent some of those who did not answer the last roll call that ended
 * @param members empty during a recovery, and if the process has this {@code version} already
 * @param evictions how many keys it has evicted
 * @param lone whether it shows that it has no replica, and has had none lately
 */
@Builder
public record ServerState(
        long time,
        long epoch,
        boolean recovering,
        long call,
        Cause cause,
        long began,
        long until,
        long ended,
        BitSet open,
        BitSet calling,
        boolean answered,
        List<String> absent,
        long version,
        Set<String> members,
        Acknowledged acknowledged,
        Eviction eviction,
        long evictions,
        long tokenFloor,
        boolean lone) {

    /** How far the other members have acknowledged the version that a joining process awaits. */
    public enum Acknowledged {
        NOT_YET,
        /** All but some that are silent, or that the list may lack. Those may be at work on another primary. */
        UNLESS_SILENT,
        /** All, and there is no other primary. */
        BY_ALL
    }

    /** Which keys the server may evict. Where it will not say, that is any. */
    public enum Eviction {
        NO_EVICTION,
        EXPIRING_KEYS,
        ANY_KEY
    }
}

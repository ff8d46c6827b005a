package io.github.redislock.internal.recovery;

import java.util.BitSet;
import java.util.Set;
import lombok.Builder;
import org.jspecify.annotations.NullUnmarked;
import org.jspecify.annotations.Nullable;

/**
 * What a process tells a primary, several times a second. heartbeat.lua acts on it.
 *
 * @param namedAt when the authority had last been asked, and named this primary with these {@code slots}
 * @param believed whether that is recent enough. If not, the heartbeat may only help a roll call that is going on
 * @param deadline the server's time after which it must do nothing
 * @param epoch the one that the process knows, or zero. {@code version} and {@code awaits} belong to it
 * @param doubt a reason to begin a recovery that the server cannot see for itself
 * @param doubts how many the process has had, to tell this one from a later one
 * @param evictions the count that this same server last gave, if it was open then; otherwise -1
 * @param version of the member list that the process has, and so acknowledges
 * @param awaits a version with its own name, while it waits for the others to acknowledge that; otherwise zero
 * @param answer the roll call for which it has finished its replay; otherwise zero
 * @param names its copy of the list, with an answer or with {@code refill}
 * @param refill whether to put those names back on a list that was flushed
 * @param tokenFloor fencing tokens must be no lower than they would be at this time
 */
@Builder
public record Heartbeat(
        String member,
        long sentAt,
        long namedAt,
        BitSet slots,
        boolean believed,
        long deadline,
        long epoch,
        Standing standing,
        long age,
        @Nullable Cause doubt,
        int doubts,
        long evictions,
        long version,
        long awaits,
        long answer,
        Set<String> names,
        boolean complete,
        boolean refill,
        long tokenFloor) {

    /** Lombok fills it in. It is declared so that Javadoc can find it. */
    @NullUnmarked
    public static final class HeartbeatBuilder {}

    /** What the process may know of earlier servers, which decides from when a grace is counted. */
    public enum Standing {
        /** It knew none, and has been told that there was none. */
        ASSUMES_NEW,
        /** It knew none, so the server's {@code age} may count. */
        NEWCOMER,
        /** It knew one, or an earlier epoch of this one. */
        VETERAN
    }
}

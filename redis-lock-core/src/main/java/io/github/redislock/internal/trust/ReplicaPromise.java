package io.github.redislock.internal.trust;

import java.util.List;
import java.util.stream.Stream;
import lombok.With;

/**
 * The promise that, until a stated time, no process counts a lease that some replica lacks. It is extended for as long
 * as they all keep up. A promoted replica whose own copy of it is still running has therefore missed nothing.
 *
 * @param size how many replicas could be promoted, whether or not they are attached just now
 * @param members those that have been seen on this primary
 * @param firmFrom by this time every process has read the promise
 * @param offset the primary's replication offset just before this was written
 */
@With
public record ReplicaPromise(int size, List<String> members, long firmFrom, long until, long offset) {

    /** Sentinel and Cluster, on their default settings, refuse to promote a replica long before this. */
    private static final long FORGET_AFTER = 600_000;

    boolean runsAt(long now) {
        return size > 0 && now < until;
    }

    /** Adds the replicas that have appeared. A process may not know of them yet, so the promise is not firm. */
    ReplicaPromise including(List<String> seen, long now, Timing timing) {
        if (members.containsAll(seen)) {
            return this;
        }
        List<String> all =
                Stream.concat(members.stream(), seen.stream()).distinct().toList();
        return all.size() > size
                ? new ReplicaPromise(all.size(), all, now + timing.freshness(), until, offset)
                : withMembers(all);
    }

    ReplicaPromise extended(long now, long primaryOffset, Timing timing) {
        long firm = runsAt(now) ? firmFrom : now + timing.freshness();
        return new ReplicaPromise(size, members, firm, now + timing.patience(), primaryOffset);
    }

    /** Stops counting the replicas that have been missing for a long time. */
    ReplicaPromise withoutTheLongGone(List<String> present, long now) {
        return size > present.size() && now - until > FORGET_AFTER
                ? new ReplicaPromise(present.size(), present, now, now, offset)
                : this;
    }

    ReplicaPromise shiftedBy(long millis) {
        return new ReplicaPromise(size, members, firmFrom + millis, until + millis, offset);
    }
}

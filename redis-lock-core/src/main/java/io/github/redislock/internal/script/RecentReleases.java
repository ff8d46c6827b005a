package io.github.redislock.internal.script;

import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.github.redislock.internal.concurrent.Scheduler;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** The releases that an older copy of Redis's data would undo. */
@RequiredArgsConstructor
final class RecentReleases {

    /**
     * One of them.
     *
     * @param owner of the lock, if another process took it; empty for all that this process has had on the key
     * @param until when the lock would have expired anyway
     * @param before it frees only a lock that counts as taken before this time of the server's, in microseconds
     */
    record Release(String key, String owner, long until, long before) {
        Release and(Release later) {
            long limit = owner.equals(later.owner) ? Math.max(before, later.before) : later.before;
            return new Release(key, later.owner, Math.max(until, later.until), limit);
        }
    }

    /** Later than any lock was taken, and exact in Lua. */
    static final long WHENEVER = 1L << 53;

    static final long LONG_NANOS = MINUTES.toNanos(1);
    private static final int LIMIT = 10_000;

    private final Scheduler scheduler;

    /** The latest last. This process's own releases go by key, so that a hot key needs one entry. */
    @GuardedBy("this")
    private final Map<Object, Release> ofShortLocks = new LinkedHashMap<>(16, 0.75f, true);

    /** The same for locks that would stay for long, so that a flood of short ones does not push them out. */
    @GuardedBy("this")
    private final Map<Object, Release> ofLongLocks = new LinkedHashMap<>(16, 0.75f, true);

    void own(String key, long until) {
        remember(key, new Release(key, "", until, WHENEVER));
    }

    /** Of the named locks that one process had on a key under one id, the latest will do: it took the place of the others in that process's journal. */
    void forAnother(String key, String owner, long until, long before, @Nullable String requestId) {
        remember(
                requestId == null
                        ? List.of(key, owner)
                        : List.of(key, owner.substring(0, owner.lastIndexOf('|') + 1), requestId),
                new Release(key, owner, until, before));
    }

    synchronized List<Release> all() {
        long now = scheduler.now();
        // The server counts a lease from a little later than this process does.
        Stream.of(ofShortLocks, ofLongLocks)
                .forEach(some -> some.values().removeIf(release -> now >= release.until() + SECONDS.toNanos(1)));
        return Stream.concat(ofShortLocks.values().stream(), ofLongLocks.values().stream())
                .toList();
    }

    private synchronized void remember(Object name, Release release) {
        Map<Object, Release> some = release.until() - scheduler.now() > LONG_NANOS ? ofLongLocks : ofShortLocks;
        some.merge(name, release, Release::and);
        if (some.size() > LIMIT) {
            some.remove(some.keySet().iterator().next());
        }
    }
}

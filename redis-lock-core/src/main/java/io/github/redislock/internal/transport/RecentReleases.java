package io.github.redislock.internal.transport;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.Supplier;

/** The releases that some replica may not have. If one is promoted, they are sent again, or their keys stay taken. */
final class RecentReleases {

    private static final int LIMIT = 10_000;

    /** Longer than a Sentinel or Cluster failover takes by default. */
    private static final long KEEP_NANOS = SECONDS.toNanos(60);

    private record Release(long answeredAt, Supplier<Operation> repetition) {}

    @GuardedBy("this")
    private final Deque<Release> releases = new ArrayDeque<>();

    synchronized void add(long now, Supplier<Operation> repetition) {
        forgetBefore(now - KEEP_NANOS);
        if (releases.size() == LIMIT) {
            releases.remove();
        }
        releases.add(new Release(now, repetition));
    }

    synchronized void forgetBefore(long instant) {
        while (!releases.isEmpty() && releases.element().answeredAt() < instant) {
            releases.remove();
        }
    }

    synchronized List<Operation> takeAll() {
        List<Operation> again =
                releases.stream().map(release -> release.repetition().get()).toList();
        releases.clear();
        return again;
    }
}

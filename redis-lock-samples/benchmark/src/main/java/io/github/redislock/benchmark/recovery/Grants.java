package io.github.redislock.benchmark.recovery;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/** The times at which a steady stream of requests was granted. */
final class Grants {

    @GuardedBy("this")
    private final List<Long> times = new ArrayList<>();

    synchronized void record() {
        times.add(System.nanoTime());
    }

    synchronized boolean any() {
        return !times.isEmpty();
    }

    /** Returns the longest time without a grant between {@code moment} and now. */
    synchronized Duration longestGapSince(long moment) {
        long longest = 0;
        long last = moment;
        for (long time : times) {
            longest = Math.max(longest, time - last);
            last = Math.max(last, time);
        }
        return Duration.ofNanos(Math.max(longest, System.nanoTime() - last));
    }

    synchronized boolean anyAfter(long moment) {
        return !times.isEmpty() && times.get(times.size() - 1) > moment;
    }

    /**
     * Returns the time from {@code moment} to the end of the longest gap that ends after it. The first grant after it
     * would flatter a failover, since that may still come from the old primary.
     */
    synchronized Duration resumedAfter(long moment) {
        long[] all = times.stream().mapToLong(Long::longValue).toArray();
        int end = IntStream.range(1, all.length)
                .filter(index -> all[index] > moment)
                .boxed()
                .max(Comparator.comparingLong(index -> all[index] - all[index - 1]))
                .orElseThrow();
        return Duration.ofNanos(all[end] - moment);
    }
}

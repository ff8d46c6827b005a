package io.github.redislock.benchmark;

import java.util.Comparator;
import java.util.List;

/**
 * One trial's figures.
 *
 * @param p99 the wait from asking to holding, in milliseconds
 * @param firstShare the percentage of all acquisitions that the first client made
 * @param leastShare the same for the worst-served client
 */
record Result(double rate, double p99, double cpuMicrosEach, double firstShare, double leastShare) {

    /** Returns the trial with the median rate, or the slower of the middle two. */
    static Result median(List<Result> trials) {
        return trials.stream()
                .sorted(Comparator.comparingDouble(Result::rate))
                .toList()
                .get((trials.size() - 1) / 2);
    }
}

package io.github.redislock.benchmark;

import java.util.Comparator;
import java.util.List;

/** One trial's figures. Waits are in milliseconds, and the share is a percentage of an even one. */
record Result(
        double rate, double p50, double p99, double max, double callsEach, double cpuMicrosEach, double leastShare) {

    /** Returns the trial with the median rate, or the slower of the middle two. */
    static Result median(List<Result> trials) {
        return trials.stream()
                .sorted(Comparator.comparingDouble(Result::rate))
                .toList()
                .get((trials.size() - 1) / 2);
    }
}

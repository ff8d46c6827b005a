package io.github.redislock.benchmark.recovery;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** One quantity, measured once in each round. */
final class Figures {

    private final List<Double> values = new ArrayList<>();

    void add(double value) {
        values.add(value);
    }

    void addSeconds(Duration time) {
        add(time.toNanos() / 1e9);
    }

    /** Returns two cells of a table: the median, and the worst. */
    String cells(int decimals) {
        List<Double> sorted = values.stream().sorted().toList();
        String number = "%,." + decimals + "f";
        return String.format(
                Locale.ROOT, number + " | " + number, sorted.get(sorted.size() / 2), sorted.get(sorted.size() - 1));
    }
}

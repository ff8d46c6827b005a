package io.github.redislock.chaos;

import java.util.Comparator;
import java.util.Locale;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Collectors;

/** What happened when, on the clock of the tenures, so that a violation or a loss can be matched with its faults. */
final class Timeline {

    private record Event(long at, String text) {}

    private final Queue<Event> events = new ConcurrentLinkedQueue<>();

    void note(String text) {
        note(System.nanoTime(), text);
    }

    void note(long at, String text) {
        events.add(new Event(at, text));
    }

    /** Returns one line for each event, with its time in seconds. */
    String between(long from, long to) {
        return events.stream()
                .filter(event -> from <= event.at() && event.at() <= to)
                .sorted(Comparator.comparingLong(Event::at))
                .map(event -> String.format(Locale.ROOT, "  %.3f %s%n", event.at() / 1e9, event.text()))
                .collect(Collectors.joining());
    }

    @Override
    public String toString() {
        return between(Long.MIN_VALUE, Long.MAX_VALUE);
    }
}

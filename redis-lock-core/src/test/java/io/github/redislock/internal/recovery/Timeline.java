package io.github.redislock.internal.recovery;

import java.util.List;
import java.util.PriorityQueue;
import java.util.SplittableRandom;
import java.util.function.Supplier;

/** The true time, the events to come, and the only source of chance. The same seed gives the same schedule. */
final class Timeline {

    static final long START = 1_000_000;

    /** The time of day is this far ahead of {@link #now}. */
    static final long TIME_OF_DAY = 1_700_000_000_000L;

    private record Event(long time, long order, Runnable action) implements Comparable<Event> {

        @Override
        public int compareTo(Event other) {
            return time != other.time ? Long.compare(time, other.time) : Long.compare(order, other.order);
        }
    }

    private final PriorityQueue<Event> events = new PriorityQueue<>();
    private final SplittableRandom random;
    private final List<String> story;
    private long serial;
    private int readings;

    long now = START;

    /** The story may be null, which saves most of the time. */
    Timeline(long seed, List<String> story) {
        this.random = new SplittableRandom(seed);
        this.story = story;
    }

    void at(long time, Runnable action) {
        events.add(new Event(Math.max(time, now), next(), action));
    }

    void after(long delay, Runnable action) {
        at(now + delay, action);
    }

    void step() {
        Event event = events.remove();

        now = event.time();
        event.action().run();
    }

    /** Returns the last three digits of a time in microseconds. As in life, two clocks hardly ever give the same. */
    int withinTheMillisecond() {
        return readings++ % 1000;
    }

    /** Returns a number that it has not returned before. */
    long next() {
        return ++serial;
    }

    boolean chance(double probability) {
        return random.nextDouble() < probability;
    }

    /** Both ends are included. */
    int between(int least, int most) {
        return random.nextInt(least, most + 1);
    }

    int oneOf(int... choices) {
        return choices[random.nextInt(choices.length)];
    }

    <T> T oneOf(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    void tell(Supplier<String> line) {
        if (story != null) {
            story.add((now - START) + " " + line.get());
        }
    }
}

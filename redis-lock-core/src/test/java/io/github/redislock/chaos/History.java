package io.github.redislock.chaos;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** What the workers reported, and the rules that it must keep. */
final class History {

    private record Id(String key, long from, long askedAt) {}

    /** A long hold reports itself again as it goes, in case it is killed. */
    private final Map<Id, Tenure> tenures = new ConcurrentHashMap<>();

    private int refusedWrites;

    private final Set<List<Long>> acquisitions = ConcurrentHashMap.newKeySet();

    void add(Tenure tenure) {
        acquisitions.add(List.of(tenure.from(), tenure.askedAt()));
        tenures.put(new Id(tenure.key(), tenure.from(), tenure.askedAt()), tenure);
    }

    /** An {@code allOf} counts once. */
    long acquisitions() {
        return acquisitions.size();
    }

    long count(Predicate<Tenure> which) {
        return tenures.values().stream().filter(which).count();
    }

    /** How many writes the token-checking store turned away in the last check. */
    int refusedWrites() {
        return refusedWrites;
    }

    List<String> violations() {
        List<String> found = new ArrayList<>();
        refusedWrites = 0;
        for (List<Tenure> onKey : tenures.values().stream()
                .collect(Collectors.groupingBy(Tenure::key))
                .values()) {
            onKey.sort(Comparator.comparingLong(Tenure::from));
            checkOverlap(onKey, found);
            onKey.removeIf(tenure -> tenure.token() == 0);
            checkTokens(onKey, found);
            checkStore(onKey, found);
        }
        return found;
    }

    private static void checkOverlap(List<Tenure> byStart, List<String> found) {
        List<Tenure> inside = new ArrayList<>();
        for (Tenure next : byStart) {
            inside.removeIf(earlier -> earlier.to() < next.from());
            if (inside.size() >= next.capacity()
                    || inside.stream().anyMatch(other -> other.capacity() != next.capacity())) {
                found.add("overlap: " + next + " with " + inside);
            }
            inside.add(next);
        }
    }

    /** A token is above that of every earlier writer, and of anyone who held the key before it was asked for. */
    private static void checkTokens(List<Tenure> byStart, List<String> found) {
        TreeMap<Long, Long> highestBy = new TreeMap<>(Map.of(Long.MIN_VALUE, 0L));
        Set<Long> used = new HashSet<>();
        long lastWriter = 0;
        for (Tenure next : byStart) {
            long highest = highestBy.lastEntry().getValue();
            long floor = next.capacity() == 1
                    ? highest
                    : Math.max(lastWriter, highestBy.lowerEntry(next.askedAt()).getValue());
            if (!used.add(next.token()) || next.token() <= floor) {
                found.add("token did not rise above " + floor + ": " + next);
            }
            highestBy.put(next.from(), Math.max(highest, next.token()));
            lastWriter = next.capacity() == 1 ? next.token() : lastWriter;
        }
    }

    /** Replays the writes into a store that knows only tokens, and judges it by when each holder really began. */
    private void checkStore(List<Tenure> tenures, List<String> found) {
        Tenure last = null;
        for (Tenure write : tenures.stream()
                .filter(one -> one.capacity() == 1 && one.wroteAt() != 0)
                .sorted(Comparator.comparingLong(Tenure::wroteAt))
                .toList()) {
            if (last != null && write.token() < last.token()) {
                refusedWrites++;
                continue;
            } else if (last != null && write.from() < last.from()) {
                found.add("stale write: " + write + " after " + last);
            }
            last = write;
        }
    }
}

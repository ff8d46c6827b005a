package io.github.redislock.internal.memory;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.redislock.LockException;
import io.github.redislock.internal.store.Kind;
import io.github.redislock.internal.store.Mode;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The holders of one key and the processes that wait for it, by the same rules as the lock script. Times are {@code nanoTime}. */
final class Key {

    /** One lease. Its attempt is its owner, unless the caller named that. */
    record Seat(MemoryStore process, Mode mode, String attempt, long since, long endsAt) {}

    record Place(MemoryStore process, Kind kind) {}

    /** A waiting process keeps its place by asking again, so one that has stopped holds nobody up for long. */
    private static final long PLACE_NANOS = MILLISECONDS.toNanos(900);

    final Map<String, Seat> seats = new LinkedHashMap<>(2);
    final Map<Place, Long> queue = new LinkedHashMap<>(2);

    /** Drops what has expired, and tells whether anything is left. */
    boolean isInUse(long now) {
        seats.values().removeIf(seat -> seat.endsAt() - now <= 0);
        queue.values().removeIf(expiry -> expiry - now <= 0);
        return !seats.isEmpty() || !queue.isEmpty();
    }

    /** Returns how many leases a process could be granted now. */
    int room(String name, Place place, Mode mode) {
        for (Seat seat : seats.values()) {
            if (seat.mode().kind() != mode.kind() || mode.isMutex()) {
                return 0;
            } else if (seat.mode().permits() != mode.permits()) {
                throw new LockException("Semaphore '" + name + "' is in use with "
                        + seat.mode().permits() + " permits. All its callers must give the same number");
            }
        }
        List<Place> ahead =
                queue.keySet().stream().takeWhile(other -> !other.equals(place)).toList();
        if (ahead.stream().anyMatch(other -> other.kind() != mode.kind())) {
            return 0;
        }
        int size = mode.isMutex() ? 1 : mode.kind() == Kind.SHARED ? Integer.MAX_VALUE : mode.permits();
        return Math.max(0, size - seats.size() - ahead.size());
    }

    void keepPlace(Place place, long now) {
        queue.put(place, now + PLACE_NANOS);
    }

    /** Returns how long it will be until a lease or a place in the queue expires. */
    long nanosToNextExpiry(long now) {
        return Stream.concat(seats.values().stream().map(Seat::endsAt), queue.values().stream())
                .mapToLong(end -> end - now)
                .min()
                .orElse(0);
    }

    /** Returns the first waiting process, or all the readers at the front. */
    List<MemoryStore> nextInLine() {
        List<MemoryStore> readers = queue.keySet().stream()
                .takeWhile(place -> place.kind() == Kind.SHARED)
                .map(Place::process)
                .toList();
        return readers.isEmpty()
                ? queue.keySet().stream().limit(1).map(Place::process).toList()
                : readers;
    }
}

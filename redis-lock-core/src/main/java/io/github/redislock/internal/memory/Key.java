package io.github.redislock.internal.memory;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.redislock.internal.store.AnnouncedWait;
import io.github.redislock.internal.store.KeyState;
import io.github.redislock.internal.store.Kind;
import io.github.redislock.internal.store.LeaseId;
import io.github.redislock.internal.store.Mode;
import io.github.redislock.internal.store.Take;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The holders of one key and the processes that wait for it, by the same rules as the lock script.  */
final class Key {

    record Holder(MemoryStore process, LeaseId id, long since, long endsAt) {
        Mode mode() {
            return id.mode();
        }

        boolean is(LeaseId lease) {
            return id.owner().equals(lease.owner());
        }
    }

    record Place(MemoryStore process, Kind kind) {}

    /** What the process in a place last asked for. */
    record Request(Mode mode, long endsAt) {}

    final Map<String, Holder> holders = new LinkedHashMap<>(2);
    final Map<Place, Request> queue = new LinkedHashMap<>(2);
    final Map<AnnouncedWait, Long> blocked = new HashMap<>(0);

    /** Drops what has expired, and tells whether anything is left. */
    boolean isInUse(long now) {
        holders.values().removeIf(holder -> holder.endsAt() - now <= 0);
        queue.values().removeIf(request -> request.endsAt() - now <= 0);
        blocked.entrySet()
                .removeIf(wait -> wait.getValue() - now <= 0
                        || !holders.containsKey(wait.getKey().owner()));
        return !holders.isEmpty() || !queue.isEmpty();
    }

    /** Returns how many leases a process could be granted now. */
    int room(Place place, Mode mode) {
        boolean behind = queue.keySet().stream()
                .takeWhile(other -> !other.equals(place))
                .anyMatch(other -> other.kind() != Kind.SHARED || mode.kind() != Kind.SHARED);
        Mode held = held();
        if (behind || (held != null && (held.kind() != mode.kind() || mode.isMutex()))) {
            return 0;
        } else if (mode.kind() != Kind.SEMAPHORE) {
            return mode.isMutex() ? 1 : Integer.MAX_VALUE;
        }
        int size = held == null ? mode.permits() : Math.min(mode.permits(), held.permits());
        return Math.max(
                        0,
                        size
                                - holders.values().stream()
                                        .mapToInt(holder -> holder.mode().taken())
                                        .sum())
                / mode.taken();
    }

    /** Returns the mode of the holder that gave the smallest size, or null if there is no holder. */
    @Nullable
    Mode held() {
        return holders.values().stream()
                .map(Holder::mode)
                .min(Comparator.comparingInt(Mode::permits))
                .orElse(null);
    }

    int otherSize(Mode mode) {
        return mode.kind() != Kind.SEMAPHORE
                ? 0
                : holders.values().stream()
                        .mapToInt(holder -> holder.mode().permits())
                        .filter(size -> size != mode.permits())
                        .min()
                        .orElse(0);
    }

    void keepPlace(Place place, Mode mode, long now) {
        queue.put(place, new Request(mode, now + MILLISECONDS.toNanos(Take.PLACE_MILLIS)));
    }

    KeyState keyState() {
        Mode held = held();
        int size = held == null ? 0 : held.permits();
        return new KeyState(
                held,
                queue.keySet().stream().anyMatch(place -> place.kind() != Kind.SHARED),
                queue.values().stream()
                        .findFirst()
                        .map(Request::mode)
                        .map(first -> first.kind() == Kind.SEMAPHORE ? first.taken() : size)
                        .orElse(0),
                List.copyOf(blocked.keySet()));
    }

    /** Returns how long it will be until a lease or a place in the queue expires. */
    long nanosToNextExpiry(long now) {
        return Stream.concat(
                        holders.values().stream().map(Holder::endsAt),
                        queue.values().stream().map(Request::endsAt))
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

package io.github.redislock.internal.script;

import static java.util.stream.Collectors.groupingBy;

import io.github.redislock.LockUnavailableException;
import io.github.redislock.internal.script.RecentReleases.Release;
import io.github.redislock.internal.store.LeaseId;
import io.github.redislock.internal.store.StoreEvents;
import io.github.redislock.internal.transport.batch.Operation;
import io.github.redislock.internal.transport.batch.ReplayTarget;
import io.github.redislock.internal.transport.batch.ScriptError;
import io.github.redislock.internal.transport.redis.KeyNames;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** Rule 4 of the roll call: writes the {@link Journal} to a primary that may have forgotten it. */
@RequiredArgsConstructor
final class Replayer {

    /** Enough to keep the connection busy, and few enough that a lock which is released meanwhile is left out. */
    private static final int CHUNK = 4096;

    private final Journal journal;
    private final Operations operations;
    private final KeyNames names;
    private final String ownerPrefix;
    private final StoreEvents events;

    /** Rises as each replay begins and ends. */
    private final AtomicInteger steps = new AtomicInteger();

    /** Returns a number that changes if a replay overlaps with whatever the caller does next. */
    int mark() {
        return steps.get();
    }

    /** Blocks, and throws if any part of it fails. */
    void replay(ReplayTarget target) {
        steps.incrementAndGet();
        try {
            List<LeaseId> held = journal.held()
                    .map(LeaseRecord::id)
                    .filter(lock -> covers(target, lock.key()))
                    .toList();
            List<Release> released = journal.releases.all().stream()
                    .filter(release -> covers(target, release.key())
                            && !(target.wasEmpty() && release.owner().isEmpty()))
                    .toList();
            Set<LeaseId> restoredMutexes = ConcurrentHashMap.newKeySet();
            inChunks(held, lock -> replay(lock, restoredMutexes, target));
            Map<String, List<LeaseId>> heldByKey = held.stream().collect(groupingBy(LeaseId::key));
            Map<String, List<LeaseId>> unanswered =
                    journal.unanswered().stream().collect(groupingBy(LeaseId::key));
            inChunks(released, release -> {
                List<LeaseId> own = heldByKey.getOrDefault(release.key(), List.of());
                // A mutex has replaced whatever else was on its key.
                boolean needless = release.owner().isEmpty() && own.size() == 1 && restoredMutexes.contains(own.get(0));
                Stream<LeaseId> spared = Stream.concat(
                        own.stream().filter(id -> journal.find(id) != null),
                        unanswered.getOrDefault(release.key(), List.of()).stream());
                return needless ? null : replay(release, spared, target);
            });
        } finally {
            steps.incrementAndGet();
        }
    }

    private boolean covers(ReplayTarget target, String key) {
        return target.covers(names.of(key).slot());
    }

    private CompletableFuture<?> replay(Release release, Stream<LeaseId> spared, ReplayTarget target) {
        Operation operation = release.owner().isEmpty()
                ? operations.replayReleases(
                        release.key(), ownerPrefix, spared.map(LeaseId::owner).toList())
                : operations.replayReleaseForAnother(release);
        return send(operation, Long.MAX_VALUE, target);
    }

    private @Nullable CompletableFuture<?> replay(LeaseId id, Set<LeaseId> restoredMutexes, ReplayTarget target) {
        LeaseRecord lock = journal.find(id);
        if (lock == null) {
            return null;
        }
        return send(operations.replay(lock), lock.until(), target).handle((kept, failure) -> {
            if (failure != null && journal.find(id) != null) {
                throw new CompletionException(failure);
            } else if (failure == null && kept && lock.id().mode().isMutex()) {
                restoredMutexes.add(id);
            } else if (failure == null && !kept && !target.isBelieved()) {
                throw new LockUnavailableException("a server that may have been replaced has refused a lock");
            } else if (failure == null && !kept) {
                journal.forget(id);
                events.mayBeLost(id.key());
            }
            return id;
        });
    }

    /** A key that is no longer a lock is nobody's to put back. */
    private CompletableFuture<Boolean> send(Operation operation, long until, ReplayTarget target) {
        return target.run(operation, until).handle((results, failure) -> {
            if (failure != null && !(failure instanceof ScriptError)) {
                throw new CompletionException(failure);
            }
            return failure == null && Results.succeeded(results);
        });
    }

    private static <T> void inChunks(List<T> all, Function<T, @Nullable CompletableFuture<?>> send) {
        for (int from = 0; from < all.size(); from += CHUNK) {
            CompletableFuture.allOf(all.subList(from, Math.min(all.size(), from + CHUNK)).stream()
                            .map(send)
                            .filter(Objects::nonNull)
                            .toArray(CompletableFuture<?>[]::new))
                    .join();
        }
    }
}

package io.github.redislock.internal.script;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import io.github.redislock.LockUnavailableException;
import io.github.redislock.internal.store.LeaseId;
import io.github.redislock.internal.store.StoreEvents;
import io.github.redislock.internal.transport.Operation;
import io.github.redislock.internal.transport.ScriptError;
import io.github.redislock.internal.transport.Transport;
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
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** Rule 4 of the roll call: writes the {@link Journal} to a primary that may have forgotten it. */
@RequiredArgsConstructor
final class Replayer {

    /** Enough to keep the connection busy, and few enough that a lock which is released meanwhile is left out. */
    private static final int CHUNK = 4096;

    private final Journal journal;
    private final Protocol mutex;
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
    void replay(Transport.ReplayTarget target) {
        steps.incrementAndGet();
        try {
            List<Journal.Held> held = journal.held().stream()
                    .filter(lock -> covers(target, lock.id().key()))
                    .toList();
            List<Journal.Released> released = journal.released().stream()
                    .filter(release -> covers(target, release.key())
                            && !(target.wasEmpty() && release.id().isEmpty()))
                    .toList();
            Set<String> restoredMutexes = ConcurrentHashMap.newKeySet();
            inChunks(held, lock -> replay(lock.id().owner(), restoredMutexes, target));
            Map<String, List<String>> idsByKey = held.stream()
                    .map(Journal.Held::id)
                    .collect(groupingBy(LeaseId::key, mapping(LeaseId::owner, toList())));
            inChunks(released, release -> {
                List<String> own = idsByKey.getOrDefault(release.key(), List.of());
                // A mutex has replaced whatever else was on its key.
                boolean needless = release.id().isEmpty() && own.size() == 1 && restoredMutexes.contains(own.get(0));
                return needless ? null : replay(release, own, target);
            });
        } finally {
            steps.incrementAndGet();
        }
    }

    private boolean covers(Transport.ReplayTarget target, String key) {
        return target.covers(names.of(key).slot());
    }

    private CompletableFuture<?> replay(Journal.Released release, List<String> own, Transport.ReplayTarget target) {
        Call call = release.id().isEmpty()
                ? Call.replayReleases(
                        ownerPrefix,
                        own.stream().filter(id -> journal.find(id) != null).toList())
                : Call.replayReleaseForAnother(release.id());
        return send(release.key(), call, Long.MAX_VALUE, target);
    }

    private @Nullable CompletableFuture<?> replay(
            String id, Set<String> restoredMutexes, Transport.ReplayTarget target) {
        Journal.Held lock = journal.find(id);
        if (lock == null) {
            return null;
        }
        String key = lock.id().key();
        return send(key, Call.replay(mutex, lock), lock.until(), target).handle((kept, failure) -> {
            if (failure != null && journal.find(id) != null) {
                throw new CompletionException(failure);
            } else if (failure == null && kept && lock.id().mode().isMutex()) {
                restoredMutexes.add(id);
            } else if (failure == null && !kept && !target.isBelieved()) {
                throw new LockUnavailableException("a server that may have been replaced has refused a lock");
            } else if (failure == null && !kept) {
                journal.forget(id);
                events.mayBeLost(key);
            }
            return id;
        });
    }

    /** A key that is no longer a lock is nobody's to put back. */
    private CompletableFuture<Boolean> send(String key, Call call, long until, Transport.ReplayTarget target) {
        return target.run(call.on(names.of(key), Operation.Promise.REPLAY), until)
                .handle((results, failure) -> {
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

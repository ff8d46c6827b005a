package io.github.redislock.internal.script;

import io.github.redislock.internal.store.Holding;
import io.github.redislock.internal.store.StoreEvents;
import io.github.redislock.internal.transport.Operation;
import io.github.redislock.internal.transport.ScriptError;
import io.github.redislock.internal.transport.Transport;
import io.github.redislock.internal.transport.redis.KeyNames;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.Collectors;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** Rule 4 of the roll call: writes the {@link Journal} to a primary that may have forgotten it. */
@RequiredArgsConstructor
final class Replayer {

    /** Enough to keep the connection busy, and few enough that none waits for long. */
    private static final int CHUNK = 1024;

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
            List<Journal.Held> held = journal.held();
            // A mutex overrides whatever else is on its key, so a release would only leave a gap.
            Set<String> mutexes = held.stream()
                    .map(Journal.Held::holding)
                    .filter(lock -> lock.mode().isMutex())
                    .map(Holding::key)
                    .collect(Collectors.toSet());
            inChunks(
                    journal.released(),
                    release -> release.attempt().isEmpty() && mutexes.contains(release.key())
                            ? null
                            : replay(release, target));
            inChunks(held, lock -> replay(lock.holding().owner(), target));
        } finally {
            steps.incrementAndGet();
        }
    }

    private @Nullable CompletableFuture<?> replay(Journal.Released release, Transport.ReplayTarget target) {
        Call call = release.attempt().isEmpty()
                ? Call.replayReleases(ownerPrefix)
                : Call.replayReleaseOfNamed(release.attempt());
        return send(release.key(), call, Long.MAX_VALUE, target);
    }

    private @Nullable CompletableFuture<?> replay(String id, Transport.ReplayTarget target) {
        Journal.Held lock = journal.find(id);
        if (lock == null) {
            return null;
        }
        String key = lock.holding().key();
        String since = lock.session() == null ? Long.toString(lock.since()) : "";
        CompletableFuture<Boolean> put =
                send(key, Call.replay(mutex, lock.holding(), lock.named(), lock.until(), since), lock.until(), target);
        return put == null
                ? null
                : put.handle((kept, failure) -> {
                    if (failure != null && journal.find(id) != null) {
                        throw new CompletionException(failure);
                    } else if (failure == null && !kept) {
                        journal.forget(id);
                        events.mayBeLost(key);
                    }
                    return id;
                });
    }

    /** Returns null if the key is another primary's. One that is no longer a lock is nobody's to put back. */
    private @Nullable CompletableFuture<Boolean> send(
            String key, Call call, long until, Transport.ReplayTarget target) {
        KeyNames.SlotKeys keys = names.of(key);
        if (!target.covers(keys.slot())) {
            return null;
        }
        return target.run(call.on(keys, Operation.Promise.REPLAY), until).handle((results, failure) -> {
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

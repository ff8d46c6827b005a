package io.github.redislock.internal.engine;

import io.github.redislock.LockHandle;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;

/** Holds on several keys as one lease, which is lost as soon as any of them is. */
final class HandleGroup implements LockHandle {

    private final List<LeaseHandle> holds;

    private HandleGroup(List<LeaseHandle> holds) {
        this.holds = holds;
    }

    static LockHandle of(List<LeaseHandle> holds) {
        return holds.size() == 1 ? holds.get(0) : new HandleGroup(holds);
    }

    @Override
    public String key() {
        return holds.get(0).key();
    }

    @Override
    public long fencingToken() {
        return holds.get(0).fencingToken();
    }

    @Override
    public Map<String, Long> fencingTokens() {
        Map<String, Long> tokens = new TreeMap<>();
        holds.forEach(hold -> tokens.put(hold.key(), hold.fencingToken()));
        return Collections.unmodifiableMap(tokens);
    }

    @Override
    public boolean isHeld() {
        return holds.stream().allMatch(LeaseHandle::isHeld);
    }

    @Override
    public void ensureHeld() {
        holds.forEach(LeaseHandle::ensureHeld);
    }

    @Override
    public void onLost(Runnable callback) {
        Arguments.present("callback", callback);
        AtomicBoolean told = new AtomicBoolean();
        holds.forEach(hold -> hold.onLost(() -> {
            if (told.compareAndSet(false, true)) {
                callback.run();
            }
        }));
    }

    @Override
    public void close() {
        close(holds);
    }

    @Override
    public CompletableFuture<Void> closeAsync() {
        return each(holds, LeaseHandle::closeAsync);
    }

    static void close(List<LeaseHandle> holds) {
        try {
            Futures.join(holds.size() == 1 ? holds.get(0).release() : each(holds, LeaseHandle::release));
        } finally {
            holds.forEach(LeaseHandle::reportRelease);
        }
    }

    static CompletableFuture<Void> abandon(List<LeaseHandle> holds) {
        return each(holds, LeaseHandle::abandon);
    }

    private static CompletableFuture<Void> each(
            List<LeaseHandle> holds, Function<LeaseHandle, CompletableFuture<Void>> action) {
        return CompletableFuture.allOf(holds.stream().map(action).toArray(CompletableFuture<?>[]::new));
    }
}

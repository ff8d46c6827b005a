package io.github.redislock.internal.engine.lease;

import io.github.redislock.Limits;
import io.github.redislock.LockHandle;
import io.github.redislock.internal.concurrent.Futures;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;

/** Handles on several keys as one lease, which is lost as soon as any of them is. */
public final class HandleGroup implements LockHandle {

    private final List<LeaseHandle> handles;

    private HandleGroup(List<LeaseHandle> handles) {
        this.handles = handles;
    }

    public static LockHandle of(List<LeaseHandle> handles) {
        return handles.size() == 1 ? handles.get(0) : new HandleGroup(handles);
    }

    @Override
    public String key() {
        return handles.get(0).key();
    }

    @Override
    public long fencingToken() {
        return handles.get(0).fencingToken();
    }

    @Override
    public Map<String, Long> fencingTokens() {
        Map<String, Long> tokens = new TreeMap<>();
        handles.forEach(handle -> tokens.put(handle.key(), handle.fencingToken()));
        return Collections.unmodifiableMap(tokens);
    }

    @Override
    public boolean isHeld() {
        return handles.stream().allMatch(LeaseHandle::isHeld);
    }

    @Override
    public void ensureHeld() {
        handles.forEach(LeaseHandle::ensureHeld);
    }

    @Override
    public void onLost(Runnable callback) {
        Limits.present("callback", callback);
        AtomicBoolean told = new AtomicBoolean();
        handles.forEach(handle -> handle.onLost(() -> {
            if (told.compareAndSet(false, true)) {
                callback.run();
            }
        }));
    }

    @Override
    public void extend(Duration lease) {
        extend(handles, lease);
    }

    static void extend(List<LeaseHandle> handles, Duration lease) {
        long nanos = Limits.period("lease", lease).toNanos();
        Throwable failure = Futures.join(each(handles, handle -> handle.extendAsync(nanos))
                        .handle((done, thrown) -> Optional.ofNullable(thrown)))
                .orElse(null);
        handles.forEach(LeaseHandle::ensureHeld);
        if (failure != null) {
            throw Failures.of(handles.get(0).key(), Futures.cause(failure));
        }
    }

    @Override
    public void close() {
        close(handles);
    }

    @Override
    public CompletableFuture<Void> closeAsync() {
        return closeAsync(handles);
    }

    public static CompletableFuture<Void> closeAsync(List<LeaseHandle> handles) {
        return each(handles, LeaseHandle::closeAsync);
    }

    public static void close(List<LeaseHandle> handles) {
        try {
            Futures.join(handles.size() == 1 ? handles.get(0).release() : each(handles, LeaseHandle::release));
        } finally {
            handles.forEach(LeaseHandle::reportRelease);
        }
    }

    public static CompletableFuture<Void> abandon(List<LeaseHandle> handles) {
        return each(handles, LeaseHandle::abandon);
    }

    private static CompletableFuture<Void> each(
            List<LeaseHandle> handles, Function<LeaseHandle, CompletableFuture<Void>> action) {
        return CompletableFuture.allOf(handles.stream().map(action).toArray(CompletableFuture<?>[]::new));
    }
}

package io.github.redislock.internal.engine;

import io.github.redislock.LockAdmin.Status;
import io.github.redislock.LockException;
import io.github.redislock.LockSettings;
import io.github.redislock.internal.concurrent.Futures;
import io.github.redislock.internal.engine.lease.HandleGroup;
import io.github.redislock.internal.engine.lease.LockOptions;
import io.github.redislock.internal.engine.waiting.KeyQueues;
import io.github.redislock.internal.store.LockStore;
import io.github.redislock.internal.store.Mode;
import io.github.redislock.internal.store.ProcessIdentity;
import java.util.List;
import java.util.Optional;
import lombok.RequiredArgsConstructor;

/** Finds out whether a lock can be granted now, by taking one that nobody else wants. No listener hears of it. */
@RequiredArgsConstructor
public final class HealthProbe {

    private final LockSettings settings;
    private final LockStore store;
    private final KeyQueues queues;
    private final ProcessIdentity process;

    public Status status() {
        Status known = store.status();
        if (known.obstacle().isPresent()) {
            return known;
        }
        LockOptions options = LockOptions.of(Mode.MUTEX, settings.lease().toMillis());
        try {
            Futures.join(queues.acquire(List.of("health:" + process.newOwner()), options, 0, null)
                    .thenCompose(HandleGroup::abandon));
            return queues.isDraining()
                    ? new Status(Optional.of("the RedisLock is shutting down"), known.protections())
                    : known;
        } catch (LockException failure) {
            String reason = String.valueOf(failure.getMessage()).replaceFirst("^Lock '.*?' is unavailable: ", "");
            return new Status(Optional.of(reason), known.protections());
        }
    }
}

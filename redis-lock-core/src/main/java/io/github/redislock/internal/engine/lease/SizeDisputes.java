package io.github.redislock.internal.engine.lease;

import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.store.Take;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;

/** Warns, once for each semaphore, that its callers give different sizes. */
@Slf4j
@RequiredArgsConstructor
final class SizeDisputes {

    /** Keys can be countless, such as one for each tenant, and the first few say all that there is to say. */
    private static final int MAX_WARNINGS = 100;

    private final Scheduler scheduler;
    private final Set<String> reported = ConcurrentHashMap.newKeySet();

    void note(Take request, int otherSize) {
        if (otherSize > 0
                && reported.size() < MAX_WARNINGS
                && reported.add(request.lease().key())) {
            scheduler.soon(() -> log.warn(
                    "Semaphore '{}' has {} permits for this caller and {} for others. The smallest applies while they disagree",
                    request.lease().key(),
                    request.lease().mode().permits(),
                    otherSize));
        }
    }
}

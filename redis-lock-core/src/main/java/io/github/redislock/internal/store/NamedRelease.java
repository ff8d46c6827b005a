package io.github.redislock.internal.store;

import static java.util.concurrent.TimeUnit.MINUTES;

import org.jspecify.annotations.Nullable;

/**
 * A caller's request to release whatever it holds under an id of its own.
 *
 * @param askedAt a lock that was taken after this is spared
 * @param ours the lease, if this process took it
 */
public record NamedRelease(
        String key,
        String requestId,
        long askedAt,
        @Nullable LeaseId ours) {

    /** The expiry of a lock that another process took is not known, so the retries need a limit of their own. */
    public static final long RETRY_NANOS = MINUTES.toNanos(5);
}

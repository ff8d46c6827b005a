package io.github.redislock.internal.store;

import static java.util.concurrent.TimeUnit.MINUTES;

import org.jspecify.annotations.Nullable;

/**
 * A caller's request to release whatever it holds under an id of its own.
 *
 * @param askedAt once it is sent again, it spares a lock that was taken or extended after this
 * @param repeated whether it has been sent before
 * @param ours the lease, if this process took it
 */
public record NamedRelease(
        String key,
        String requestId,
        long askedAt,
        boolean repeated,
        @Nullable LeaseId ours) {

    /** The expiry of a lock that another process took is not known, so the retries need a limit of their own. */
    public static final long RETRY_NANOS = MINUTES.toNanos(5);
}

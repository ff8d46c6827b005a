package io.github.redislock.internal.store;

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
        @Nullable LeaseId ours) {}

package io.github.redislock.internal.store;

/**
 * A lease that this process was granted.
 *
 * @param confirmedAt when the store last confirmed it, which tells whether the store may have forgotten it since
 */
public record Holding(String key, Mode mode, String owner, long confirmedAt) {}

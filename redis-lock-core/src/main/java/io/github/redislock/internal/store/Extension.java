package io.github.redislock.internal.store;

/**
 * A request to make a lease end at {@code until}.
 *
 * @param neededBy when the holder stops believing in the lease; the most urgent are sent first
 * @param patient whether to wait for the store until then, instead of failing after the command timeout
 */
public record Extension(LeaseId id, long until, long neededBy, boolean patient) {}

package io.github.redislock.internal.store;

/** A lease that this process was granted. */
public record LeaseId(String key, Mode mode, String owner) {}

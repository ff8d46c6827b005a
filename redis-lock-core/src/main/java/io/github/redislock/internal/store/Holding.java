package io.github.redislock.internal.store;

/** A lease that this process was granted. */
public record Holding(String key, Mode mode, String owner) {}

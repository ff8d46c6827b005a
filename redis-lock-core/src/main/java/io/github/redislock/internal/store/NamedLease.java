package io.github.redislock.internal.store;

/**
 * A mutex whose owner the caller named, by {@code tryLock} or {@code lock}.
 *
 * @param attempt an id that has never been used, since the caller's may have been
 * @param deadline the epoch milliseconds that {@code lock} was given, or empty
 */
public record NamedLease(String key, String owner, String attempt, String deadline) {}

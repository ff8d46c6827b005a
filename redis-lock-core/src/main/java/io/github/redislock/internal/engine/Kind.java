package io.github.redislock.internal.engine;

/** Who may hold a key together. */
public enum Kind {
    MUTEX,
    SHARED,
    SEMAPHORE
}

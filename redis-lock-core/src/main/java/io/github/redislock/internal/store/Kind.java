package io.github.redislock.internal.store;

/** Who may hold a key together. */
public enum Kind {
    MUTEX,
    SHARED,
    SEMAPHORE
}

package io.github.redislock.engine;

/** Who may hold a key together. */
public enum Kind {
    MUTEX,
    SHARED,
    SEMAPHORE
}

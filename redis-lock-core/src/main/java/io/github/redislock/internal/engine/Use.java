package io.github.redislock.internal.engine;

/**
 * How a scope uses a key.
 *
 * @param view whether it came from {@code asLock()}
 * @param exclusive whether it asked for the mutex
 */
record Use(boolean view, boolean exclusive) {

    /** Returns how a transaction uses the keys of such a scope. */
    Use kept() {
        return new Use(false, exclusive);
    }
}

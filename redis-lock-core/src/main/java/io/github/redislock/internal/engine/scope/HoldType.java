package io.github.redislock.internal.engine.scope;

/**
 * How a scope uses a key.
 *
 * @param view whether it came from {@code asLock()}
 * @param exclusive whether it asked for the mutex
 */
record HoldType(boolean view, boolean exclusive) {

    /** Returns how a transaction uses the keys of such a scope. */
    HoldType kept() {
        return new HoldType(false, exclusive);
    }
}

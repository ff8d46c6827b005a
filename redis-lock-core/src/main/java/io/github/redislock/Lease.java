package io.github.redislock;

import java.util.Map;

/** The right to work under a lock, for as long as {@link #isHeld} says so. */
public interface Lease {

    /** Returns the key without its prefix; of several keys, the first in sorted order. */
    String key();

    /** Returns a number that rises with every grant of {@link #key}, so that a store can refuse a stale holder. */
    long fencingToken();

    /** Returns the fencing token of each key under this lease, sorted by key. */
    default Map<String, Long> fencingTokens() {
        return Map.of(key(), fencingToken());
    }

    /** Tells whether the lease is still valid, without calling Redis. Once false, it stays false. */
    boolean isHeld();

    /**
     * Checks that the lease is still valid, without calling Redis.
     *
     * @throws LockLostException if it was lost or released
     */
    void ensureHeld();

    /**
     * Runs {@code callback} once, on a callback thread, when the lease is lost, or now if it already is. It never runs
     * after a clean release.
     */
    void onLost(Runnable callback);
}

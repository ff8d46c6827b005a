package io.github.redislock.internal.store;

/** The answer to a request for a key. */
public sealed interface AcquireResult {

    /** Returns a size that other holders of a semaphore gave and this caller did not, or else zero. */
    int otherSize();

    /**
     * It won this many leases, and as many consecutive fencing tokens as it wanted.
     *
     * @param sentAt if the request was held back, an instant before which they did not begin; otherwise it may be zero
     */
    record Granted(int leases, long firstToken, int otherSize, Session session, long sentAt) implements AcquireResult {}

    /**
     * Others hold the key or are ahead. Ask again after this long, unless woken sooner.
     *
     * @param holder the owner id of one holder; empty if it has none, or none of this library's
     * @param foreignExpiry for the first in line behind a holder that will wake nobody, when its lock ends, in the server's
     *     milliseconds; otherwise zero
     * @param gap whether the key is free, and only being left to other lock code. A request that does not stay would get it
     */
    record Busy(long retryMillis, String holder, long foreignExpiry, boolean gap, int otherSize)
            implements AcquireResult {}
}

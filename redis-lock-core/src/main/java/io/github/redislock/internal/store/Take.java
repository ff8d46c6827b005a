package io.github.redislock.internal.store;

import java.util.List;
import java.util.stream.IntStream;

/**
 * A request for a key, on behalf of the first waiters in one process.
 *
 * @param wanted how many waiters it speaks for; each gets a fencing token
 * @param unclaimed the owner of the last such request, which may have been granted unheard; or empty
 */
public record Take(LeaseId lease, long leaseMillis, int wanted, IfBusy ifBusy, String unclaimed) {

    /** What becomes of this process's place in the key's queue, if it does not get the key. */
    public enum IfBusy {
        LEAVE,
        STAY,
        /** It stays, and a release may grant the lease to it and say so in an event. */
        STAY_FOR_A_GRANT
    }

    /** A release reserves this many fencing tokens with its grant. */
    public static final int TOKENS_BY_MESSAGE = 16;

    /** A waiting process asks again at least this often. */
    public static final long POLL_MILLIS = 300;

    /** It keeps its place for this long after it last asked, so one that has died holds nobody up for long. */
    public static final long PLACE_MILLIS = 3 * POLL_MILLIS;

    /** Other lock code shows itself only by taking the key, so one that passes straight on is left free for this long. */
    public static final long SHORT_GAP_MILLIS = 10;

    /** That costs a key that is always wanted one part in a hundred. */
    public static final long SHORT_GAP_EVERY_MILLIS = 100 * SHORT_GAP_MILLIS;

    /** A named lock has no place in the queue and no fencing token. */
    public static Take named(LeaseId lease, long leaseMillis) {
        return new Take(lease, leaseMillis, 0, IfBusy.LEAVE, "");
    }

    public boolean stays() {
        return ifBusy != IfBusy.LEAVE;
    }

    /** Returns each lease, if this many are granted. shares.lua derives the same owner ids. */
    public List<LeaseId> leases(int count) {
        return count == 1
                ? List.of(lease)
                : IntStream.rangeClosed(1, count)
                        .mapToObj(number -> number == 1 ? lease : lease.withOwner(lease.owner() + '.' + number))
                        .toList();
    }

    /** The waiters for a mutex take turns on one lease. */
    public int mostLeases() {
        return lease.mode().isMutex() ? 1 : wanted;
    }
}

package io.github.redislock.internal.store;

import java.util.List;
import java.util.stream.IntStream;

/**
 * A request for a key, on behalf of the first waiters in one process.
 *
 * @param owner an id that has never been used
 * @param wanted how many waiters it speaks for; each gets a fencing token
 * @param byMessage whether, if it stays, a release may grant the key to {@code owner} and say so in an event
 * @param unclaimed the owner of the last such request, which may have been granted unheard; or empty
 * @param stay whether this process keeps a place in the key's queue if the key is busy
 */
public record Take(
        String key,
        Mode mode,
        String owner,
        long leaseMillis,
        int wanted,
        boolean stay,
        boolean byMessage,
        String unclaimed) {

    /** A release reserves this many fencing tokens with it. */
    public static final int TOKENS_BY_MESSAGE = 16;

    /** Returns the owner id of each lease, if this many are granted. shares.lua derives the same ones. */
    public List<String> owners(int leases) {
        return leases == 1
                ? List.of(owner)
                : IntStream.rangeClosed(1, leases)
                        .mapToObj(number -> number == 1 ? owner : owner + '.' + number)
                        .toList();
    }

    /** The waiters for a mutex take turns on one lease. */
    public int mostLeases() {
        return mode.isMutex() ? 1 : wanted;
    }
}

package io.github.redislock.internal.store;

/**
 * Says that the holder of one lease is waiting for another key, and so cannot release until it has that.
 *
 * @param owner the owner id of the lease that it holds
 * @param heldPermits how many permits that lease has
 * @param waitId names the wait; a later wait has a greater one, as far as clocks agree
 * @param key the key that it waits for
 * @param mode how it wants that key
 */
public record AnnouncedWait(String owner, int heldPermits, String waitId, String key, Mode mode) {

    /** Nobody's wait counts for longer than this after it was last announced, so a dead process's does not linger. */
    public static final long LIFE_MILLIS = 2000;
}

package io.github.redislock.internal.store;

/** The time for which a process can count on the store not to have given its leases away. A lease ends with it. */
public interface Session {

    /** For a store that never forgets. */
    Session ENDLESS = () -> Long.MAX_VALUE;

    /** Returns when it ends, as things stand. It keeps moving on while the store answers, until it has once passed. */
    long endsAt();
}

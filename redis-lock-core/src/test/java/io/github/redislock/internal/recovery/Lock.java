package io.github.redislock.internal.recovery;

/** One attempt to take a key, and the lock that may come of it. The key is also the number of its slot. */
final class Lock {

    final SimulatedProcess taker;
    final int key;
    final boolean named;
    private final long id;

    long length;
    long epoch;
    long session;

    /** The server's time of the take, in microseconds. For a lease it is the fencing token. */
    long since;

    /** When the request was sent that last gave it its whole length. */
    long confirmedAt;

    /** Whether a command about it is on its way. */
    boolean busy;

    // The rest is known only to the referee.

    /** Another process has set out to release this named lock, or a clock has put it out of order. */
    boolean forfeit;

    /** A clock was set back between an earlier take of its key and its own. */
    boolean looksOlder;

    /** A roll call for its slot has ended without its taker. */
    boolean unanswered;

    /** The epoch of a roll call that ran out without knowing of its taker's longer grace, or zero. */
    long overlookedIn;

    /** The last roll call for which it was replayed. */
    long replayedIn;

    SimulatedProcess releaser;

    /** The last roll call for which the releaser has begun to replay the release. */
    long undoneIn;

    Lock(SimulatedProcess taker, int key, boolean named, long length, long id) {
        this.taker = taker;
        this.key = key;
        this.named = named;
        this.length = length;
        this.id = id;
    }

    long validUntil() {
        long ends = confirmedAt + length - Math.min(length / 10, 200 + length / 1000);
        return named ? ends : Math.min(ends, sessionEndsAt());
    }

    long sessionEndsAt() {
        return taker.member.sessions.endsAt(key, session);
    }

    @Override
    public String toString() {
        return (named ? "named lock " : "lease ") + id + " of " + taker + " on key " + key;
    }
}

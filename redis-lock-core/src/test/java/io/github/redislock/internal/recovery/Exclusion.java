package io.github.redislock.internal.recovery;

/** What no client can guard against. A schedule ends as soon as one of these has come about. */
enum Exclusion {
    /** The clock jumped forward, no recovery has followed yet, and a process read it but had no way to tell. */
    UNSEEN_CLOCK_JUMP,
    /** The address now leads to a server that has long run empty, and a process that knew no other came first. */
    MISLEADING_AGE,
    /**
     * A roll call ran out while a holder with a longer grace was away, and nobody had told it of that holder. That
     * alone only suspends the promise for its locks until it is back. The schedule ends if it replays one of them.
     */
    UNKNOWN_GRACE,
    /**
     * A node serves a slot again whose keys have been away, and it was too quick to be seen: a process is still cleared
     * for it, or it fell between two heartbeats less than 3 s apart, or the node had no members.
     */
    SLOT_BACK_UNSEEN,
    /**
     * The clock was set back while a replay was delayed, so its deadline did not stop it. Nor could the record, because
     * the roll call is still going on, or the record is behind a proxy.
     */
    REPLAY_OUTLIVES_ITS_DEADLINE
}

package io.github.redislock.internal.recovery;

/** What no client can guard against. A schedule ends as soon as one of these has come about. */
enum Exclusion {
    /** The clock jumped forward, no recovery has followed yet, and a process read it but had no way to tell. */
    UNSEEN_CLOCK_JUMP,
    /** The address now leads to a server that has long run empty, and a process that knew no other came first. */
    MISLEADING_AGE,
    /** A roll call ran out while a holder with a longer grace was away, and nobody had told it of that holder. */
    UNKNOWN_GRACE,
    /** A slot is served again without its keys, before every process can have heard that it was ever away. */
    SLOT_BACK_TOO_SOON
}

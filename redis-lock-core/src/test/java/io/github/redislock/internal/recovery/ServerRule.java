package io.github.redislock.internal.recovery;

/** What the scripts do to keep the promises. Each is named so that the simulation can show that it is needed. */
enum ServerRule {
    /** A record that another server wrote starts a recovery. */
    OTHER_SERVER_COUNTS,
    /** So does a list or ledger without the epoch's stamp. */
    EVICTION_COUNTS,
    /** So does a Cluster node's record that nobody has kept up. */
    UNATTENDED_COUNTS,
    /** On a Cluster node a missing record is never taken for a flush. */
    NO_FLUSH_ON_A_CLUSTER,
    /** Only a process that believes the server may start a recovery there. */
    ONLY_BELIEVERS_BEGIN,
    /** A lock script does nothing if the ledger lacks its epoch's stamp. */
    LOCKS_NEED_THE_STAMP,

    /** A clock that is set back does not prolong a wait. */
    FOLLOW_THE_CLOCK_BACK,

    /** A newcomer waits until the others have acknowledged its name. */
    ACKNOWLEDGE_THE_LIST,
    /** On a Cluster it then asks the authority, even if all have. */
    CLUSTER_JOINS_ASK,
    /** So it does soon after a roll call, when the list lacks those who stayed away. */
    EARLY_JOINS_ASK,
    /** A silent member's name outlasts its session by as long as a server is believed. */
    NAMES_LINGER,

    /** A roll call ends early only when all have answered. */
    WAIT_FOR_ALL,
    /** One of them must have brought a complete copy of the list. */
    NEED_A_COMPLETE_COPY,
    /** Otherwise it lasts for the longest grace that it knows of. */
    LONGEST_GRACE,
    /** It never ends early if a member wants the grace in full. */
    FULL_GRACE,

    /** A replay replaces what is stored. */
    REPLAY_OVERRIDES,
    /** It does nothing once its roll call has ended. */
    REPLAY_NAMES_ITS_ROLL_CALL,
    /** It does not replace a lock that was taken later. */
    LATER_LOCK_WINS,

    /** Nor does a named lock come back after another process has replayed its release. */
    RELEASE_BARS_REPLAY,

    /** A slot that a primary gains grants nothing until a roll call has covered it. */
    GAINED_SLOTS_ARE_CLOSED,
    /** A slot that is migrating counts as gone. */
    MIGRATING_SLOTS_ARE_NOT_OWNED,
    /** A slot that has gone is no longer open, so it is called again if it comes back. */
    LOST_SLOTS_CLOSE
}

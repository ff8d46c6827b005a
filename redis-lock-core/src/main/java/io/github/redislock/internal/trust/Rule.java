package io.github.redislock.internal.trust;

/** What keeps a lock to one holder. The rules are named so that the simulation can show that each one is needed. */
enum Rule {
    /** After a server may have forgotten locks, nothing is granted until every old lease has ended. */
    GRACE,
    /** The grace also covers the time that others may go on using the old primary. */
    GRACE_OUTLASTS_STRAGGLERS,
    /** Nor does a renewal on the new primary count in that time, in which the old one could expire the key and grant it. */
    RENEWALS_OUTLAST_STRAGGLERS,
    /** The grace starts only once the authority has named the new primary. */
    GRACE_STARTS_AT_THE_SWITCH,
    /** A new process waits, unless it can tell that the server has forgotten nothing. */
    NEWCOMERS_WAIT,
    /** A clock that jumps forward ends leases early, so it counts as forgetting. */
    CLOCK_JUMPS_COUNT,
    /** So does the eviction of the ledger, which holds the second copy of every lock. */
    LEDGER_EVICTION_COUNTS,
    /** While a promise runs, a lease counts only once every replica has acknowledged it. */
    KEEP_THE_PROMISE,
    /** A lease counts only if this process has read the witness lately. */
    LOOK_OFTEN,
    /** A lease that some replica lacks counts only if the authority has named this primary lately. */
    ASK_THE_AUTHORITY,
    /** A failover skips the grace only on a promise that every process had time to read. */
    INHERIT_A_FIRM_PROMISE,
    /** A failover skips the grace only if it came before the promise ran out. */
    INHERIT_IN_TIME,
    /** A failover skips the grace only if neither the old primary nor the promoted replica has restarted. */
    INHERIT_WITHOUT_RESTART
}

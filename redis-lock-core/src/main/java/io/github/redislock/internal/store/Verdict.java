package io.github.redislock.internal.store;

/** The answer to a request for a key. */
public sealed interface Verdict {

    /** It won this many leases, and as many consecutive fencing tokens as it wanted. */
    record Granted(int leases, long firstToken) implements Verdict {}

    /** Others hold the key or are ahead. Ask again after this long, unless woken sooner. */
    record Busy(long retryMillis) implements Verdict {}
}

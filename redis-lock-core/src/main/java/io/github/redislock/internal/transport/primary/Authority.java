package io.github.redislock.internal.transport.primary;

/** Who decides which server is the primary. */
public enum Authority {
    SENTINELS("most Sentinels have not confirmed that this server is the primary"),
    CLUSTER("most of the Cluster's primaries have not confirmed that this server is one of them"),
    ADDRESS("a new connection has not confirmed that this server is still the primary");

    private final String silence;

    Authority(String silence) {
        this.silence = silence;
    }

    /** Tells whether it gives a server's own address, as opposed to one that may be moved to another server. */
    boolean namesServers() {
        return this != ADDRESS;
    }

    /** Says that it has not answered, in words for a caller. */
    public String silence() {
        return silence;
    }
}

package io.github.redislock.internal.transport.primary;

/** What is behind a connection, which decides the keys that one script may touch. */
public enum Layout {
    /** One server, which has shown that it keeps all keys together. */
    SINGLE,
    /** A node of a Cluster. */
    CLUSTER,
    /** Something that spreads keys over servers in a way of its own. */
    PROXY
}

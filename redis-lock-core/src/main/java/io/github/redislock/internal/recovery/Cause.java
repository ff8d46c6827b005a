package io.github.redislock.internal.recovery;

import java.util.stream.Stream;

/** Why a roll call began. heartbeat.lua stores these names. */
public enum Cause {
    FIRST_START("it has no record of earlier locks"),
    FLUSH("it was flushed"),
    OTHER_SERVER("it restarted or failed over"),
    EMPTY_SERVER("it restarted or was replaced, and has no data"),
    CLOCK("its clock jumped forward, or is ahead of this machine's"),
    EVICTION("it evicted or lost the lock's own records"),
    POLICY("it can now evict locks, so each needs a second copy"),
    ANONYMOUS("a new connection reached a server that will not say who it is"),
    RECORD_MOVED("the hash slot with the lock's own records has moved"),
    UNATTENDED("its records have not been kept up"),
    MISSED("it opened without asking a process that may hold locks"),
    SLOTS("it has gained hash slots"),
    UNKNOWN("a later version of the lock saw a reason");

    private final String text;

    Cause(String text) {
        this.text = text;
    }

    public static Cause named(String name) {
        return Stream.of(values())
                .filter(cause -> cause.name().equals(name))
                .findAny()
                .orElse(UNKNOWN);
    }

    /** Says it for an operator, with the server as its subject. */
    public String text() {
        return text;
    }
}

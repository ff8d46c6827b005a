package io.github.redislock.internal.recovery;

import java.util.ArrayList;
import java.util.List;

/** The keys in one hash slot of a server. They are saved, lost and migrated together. */
final class SlotData {

    /** A lock key. {@code since} is in microseconds, and {@code call} names the roll call that a lease was replayed for. */
    record Held(Lock lock, long since, long call, long expiresAt) {}

    /** The hash that heartbeat.lua calls {@code r}. Zero stands for empty text. */
    static final class RecoveryRecord implements Cloneable {
        long epoch;
        String server = "";
        long call;
        Cause cause = Cause.UNKNOWN;
        int open;
        int calling;
        List<String> absent = List.of();
        boolean recovering;
        long began;
        long from;
        long grace;
        boolean complete;
        boolean full;
        long ended;
        long version;
        int eviction;
        long floor;
        long at;

        /** For the referee: the longest grace in any name that the roll call has come across. */
        long longestSeen;

        /** For the referee: the slots whose keys have left the server since the last heartbeat. */
        int wasAway;

        RecoveryRecord copy() {
            try {
                return (RecoveryRecord) clone();
            } catch (CloneNotSupportedException impossible) {
                throw new AssertionError(impossible);
            }
        }
    }

    RecoveryRecord record = new RecoveryRecord();
    StoredList members = new StoredList();

    /** The epochs that the ledger names. Its copies are left out: while it lasts, evicting a lock changes nothing. */
    final List<Long> stamps = new ArrayList<>();

    final List<Lock> released = new ArrayList<>();
    Held held;

    SlotData copy() {
        SlotData copy = new SlotData();
        copy.record = record.copy();
        copy.members = members.copy();
        copy.stamps.addAll(stamps);
        copy.released.addAll(released);
        copy.held = held;
        return copy;
    }

    Held liveHolder(long now) {
        return held != null && now <= held.expiresAt() ? held : null;
    }
}

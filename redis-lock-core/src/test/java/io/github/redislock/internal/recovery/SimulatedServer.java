package io.github.redislock.internal.recovery;

import io.github.redislock.internal.recovery.ServerState.Eviction;
import java.util.Arrays;

/** One run of one Redis process. A restart makes another, at the same address. */
final class SimulatedServer {

    private final Timeline time;
    private final long run;

    final int shard;
    final long address;
    final boolean cluster;
    final SlotData[] data;

    /** Empty if it will not say. */
    final String id;

    Eviction eviction = Eviction.NO_EVICTION;
    long evictions;
    boolean running = true;
    boolean promoted;

    /** By its own clock, as Redis counts its uptime. */
    long startedAt;

    /** How far its clock is ahead of the time of day. */
    long skew;

    /** The slots that it takes to be its own, which the authority may not. */
    int slots;

    int migrating;

    /** Those of the migrating slots whose keys have gone. */
    int emptied;

    /** For the referee: when its clock last jumped forward, or zero if a recovery has begun since. */
    long jumpedAt;

    /** For the referee: when the keys of each slot last left it. */
    final long[] keysLeftAt = new long[8];

    /** For the referee: it ran for a while before the address led to it. */
    boolean olderThanItsRole;

    SimulatedServer(Timeline time, int shard, long address, boolean cluster, boolean anonymous, SlotData[] data) {
        this.time = time;
        this.run = time.next();
        this.shard = shard;
        this.address = address;
        this.cluster = cluster;
        this.data = data;
        this.id = anonymous ? "" : Long.toHexString(run);
    }

    static SlotData[] noData(int slots) {
        SlotData[] data = new SlotData[slots];
        Arrays.setAll(data, slot -> new SlotData());
        return data;
    }

    static SlotData[] copyOf(SlotData[] data) {
        SlotData[] copy = new SlotData[data.length];
        Arrays.setAll(copy, slot -> data[slot].copy());
        return copy;
    }

    long time() {
        return time.now + Timeline.TIME_OF_DAY + skew;
    }

    long micros() {
        return time() * 1000 + time.withinTheMillisecond();
    }

    /** Tells whether a script with keys in this slot runs here, rather than being redirected. */
    boolean serves(int slot) {
        return Masks.has(slots & ~emptied, slot);
    }

    /** Most locks go with the ledger. Without that they would be put back. */
    void evict(boolean record, boolean list, boolean ledger) {
        for (SlotData each : data) {
            each.record = record ? new SlotData.RecoveryRecord() : each.record;
            each.members = list ? new StoredList() : each.members;
            if (ledger) {
                each.stamps.clear();
                each.held = time.chance(0.7) ? null : each.held;
            }
        }
    }

    /** Returns the keys of a slot, which it then no longer has. */
    SlotData giveAway(int slot) {
        for (SlotData each : data) {
            each.record.wasAway |= 1 << slot;
        }
        keysLeftAt[slot] = time.now;
        SlotData keys = data[slot];
        data[slot] = new SlotData();
        return keys;
    }

    void lose(int slot) {
        slots &= ~(1 << slot);
        stopMigrating(slot);
        giveAway(slot);
    }

    void stopMigrating(int slot) {
        migrating &= ~(1 << slot);
        emptied &= ~(1 << slot);
    }

    @Override
    public String toString() {
        return "server " + shard + "." + run;
    }
}

package io.github.redislock.internal.trust;

import io.github.redislock.internal.trust.Look.Eviction;
import io.github.redislock.internal.trust.Look.Replica;
import java.util.ArrayList;
import java.util.List;
import lombok.With;
import org.jspecify.annotations.Nullable;

/** A Redis with one lock on it. */
final class SimulatedServer {

    /**
     * What a snapshot or a replica copies.
     *
     * @param ledgerEpochs the epochs that the ledger is stamped with; empty if there is no ledger
     */
    @With
    record Data(@Nullable Witness witness, List<String> ledgerEpochs, String owner, long expiresAt, long offset) {

        static final Data EMPTY = new Data(null, List.of(), "", 0, 0);
    }

    final int number;
    final List<String> markers = new ArrayList<>();
    private final Simulation world;

    Data data = Data.EMPTY;
    Data snapshot = Data.EMPTY;
    int run;
    int promotions;
    long startedAt = -1_000_000;
    long clockAhead;
    long evictions;
    boolean alive = true;

    /** Its replication id, which a replica copies, and the one before that. */
    String history;

    String formerHistory = "";

    /** Null on a primary. */
    @Nullable
    SimulatedServer upstream;

    /** Whether it has copied a primary since it last was one. */
    boolean synced;

    /** Which run of its primary it follows, and what that one last heard from it. */
    private String following = "";

    private long acknowledged;
    private long heardAt;

    SimulatedServer(Simulation world, int number) {
        this.world = world;
        this.number = number;
        this.history = id();
    }

    String id() {
        return number + "." + run + "/" + promotions;
    }

    long time() {
        return world.now + clockAhead;
    }

    boolean isPrimary() {
        return alive && upstream == null;
    }

    /** Returns how many replicas acknowledged it. */
    int write(Data next) {
        data = next.withOffset(++world.offsets);
        int acks = 0;
        for (SimulatedServer replica : world.servers) {
            acks += replica.upstream == this && replica.following.equals(id()) && replica.copy() ? 1 : 0;
        }
        return acks;
    }

    /** Catches up with its primary, if it can reach it. */
    boolean copy() {
        if (!alive || upstream == null || !upstream.isPrimary() || !world.connected(number, upstream.number)) {
            return false;
        }
        following = upstream.id();
        data = upstream.data;
        history = upstream.history;
        acknowledged = data.offset();
        heardAt = world.now;
        synced = true;
        return true;
    }

    void restart(boolean fromSnapshot) {
        run++;
        alive = true;
        startedAt = world.now;
        data = fromSnapshot ? snapshot : Data.EMPTY;
        formerHistory = fromSnapshot ? history : "";
        history = id();
        evictions = 0;
        following = "";
        markers.clear();
    }

    void follow(@Nullable SimulatedServer primary) {
        synced &= upstream != null;
        upstream = primary;
        if (primary == null) {
            promotions++;
            formerHistory = history;
            history = id();
        }
        following = "";
    }

    /** The answer's time is filled in when it arrives. */
    Look look(long askedAt) {
        if (world.deniesInfo) {
            return new Look(askedAt, 0, time(), data.witness(), Eviction.UNKNOWN, 0, List.of());
        }
        List<Replica> replicas = new ArrayList<>(2);
        for (SimulatedServer replica : world.servers) {
            if (replica.upstream == this && replica.following.equals(id())) {
                replicas.add(
                        new Replica("r" + replica.number, replica.acknowledged, world.now - replica.heardAt < 2000));
            }
        }
        Eviction eviction = world.evicts ? Eviction.ANY_KEY : Eviction.NONE;
        return new Look(askedAt, 0, time(), data.witness(), eviction, data.offset(), replicas);
    }
}

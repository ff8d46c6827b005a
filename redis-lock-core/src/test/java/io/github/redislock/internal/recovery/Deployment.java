package io.github.redislock.internal.recovery;

import java.util.ArrayList;
import java.util.List;

/** The servers, what the authority says of them, and the ways in which they are replaced. */
final class Deployment {

    static final int SHARDS = 3;

    /** What the authority says, by shard. It never goes back on a later answer. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared, and never changed once the schedule has begun.
    record View(long[] addresses, int[] slots) {

        int ownerOf(int slot) {
            int shard = 0;
            while (!Masks.has(slots[shard], slot)) {
                shard++;
            }
            return shard;
        }
    }

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Snapshot(int shard, SlotData[] data) {}

    private final Timeline time;
    private final Scenario scenario;
    private final List<Snapshot> snapshots = new ArrayList<>();

    /** The latest run at each address, whether or not it is still named or running. */
    final List<SimulatedServer> servers = new ArrayList<>();

    View view = new View(new long[SHARDS], new int[SHARDS]);

    Deployment(Timeline time, Scenario scenario) {
        this.time = time;
        this.scenario = scenario;
        int shards = scenario.cluster() ? time.oneOf(1, 2, 2, 2) : 1;
        for (int slot = 0; slot < scenario.slots(); slot++) {
            view.slots()[time.between(0, shards - 1)] |= 1 << slot;
        }
        for (int shard = 0; shard < (scenario.cluster() ? SHARDS : 1); shard++) {
            SimulatedServer server = launch(shard, time.next(), SimulatedServer.noData(scenario.slots()), 0);
            server.slots = view.slots()[shard];
            server.startedAt -= time.oneOf(0, 60_000);
            view.addresses()[shard] = server.address;
        }
    }

    SimulatedServer at(long address) {
        for (SimulatedServer server : servers) {
            if (server.address == address) {
                return server;
            }
        }
        throw new IllegalArgumentException("no such address");
    }

    SimulatedServer primary(int shard) {
        return at(view.addresses()[shard]);
    }

    SimulatedServer ownerOf(int slot) {
        return primary(view.ownerOf(slot));
    }

    void save(SimulatedServer server) {
        snapshots.add(new Snapshot(server.shard, SimulatedServer.copyOf(server.data)));
    }

    /** Starts a stopped server again, unless that has been done. */
    void restart(SimulatedServer old) {
        if (servers.remove(old)) {
            SimulatedServer server = launch(old.shard, old.address, anyEarlierState(old), old.skew);
            server.migrating = time.chance(0.5) ? old.migrating : 0;
            server.emptied = old.emptied & server.migrating;
            keepOnly(server, old.slots);
            time.tell(() -> old + " is back as " + server);
        }
    }

    /** Promotes a replica, and has the authority name it. */
    void failOver(int shard, long skew) {
        name(promote(shard, skew));
    }

    /** The replica may have any earlier state, and knows of no migration. */
    SimulatedServer promote(int shard, long skew) {
        SimulatedServer old = primary(shard);
        SimulatedServer server = launch(shard, time.next(), anyEarlierState(old), skew);
        server.promoted = true;
        keepOnly(server, view.slots()[shard] | (time.chance(0.5) ? old.slots : 0));
        return server;
    }

    /** Points the address at an empty server that has been a primary for long. */
    void repoint() {
        SimulatedServer server = launch(0, time.next(), SimulatedServer.noData(scenario.slots()), 0);
        server.startedAt -= 60_000;
        server.olderThanItsRole = true;
        server.slots = view.slots()[0];
        name(server);
    }

    void assign(int slot, int shard) {
        int[] slots = view.slots().clone();
        slots[view.ownerOf(slot)] &= ~(1 << slot);
        slots[shard] |= 1 << slot;
        view = new View(view.addresses(), slots);
        time.tell(() -> "the authority gives slot " + slot + " to shard " + shard);
    }

    void name(SimulatedServer server) {
        long[] addresses = view.addresses().clone();
        addresses[server.shard] = server.address;
        view = new View(addresses, view.slots());
        time.tell(() -> "the authority names " + server + ", skew " + server.skew);
    }

    private SlotData[] anyEarlierState(SimulatedServer old) {
        List<Snapshot> own =
                snapshots.stream().filter(saved -> saved.shard() == old.shard).toList();
        if (time.chance(0.3)) {
            return SimulatedServer.noData(scenario.slots());
        }
        return SimulatedServer.copyOf(
                own.isEmpty() || time.chance(0.3) ? old.data : time.oneOf(own).data());
    }

    private void keepOnly(SimulatedServer server, int slots) {
        server.slots = slots;
        for (int slot = 0; slot < scenario.slots(); slot++) {
            if (!server.serves(slot)) {
                server.data[slot] = new SlotData();
            }
        }
    }

    private SimulatedServer launch(int shard, long address, SlotData[] data, long skew) {
        SimulatedServer server =
                new SimulatedServer(time, shard, address, scenario.cluster(), scenario.anonymous(), data);
        server.eviction = scenario.evicts() ? ServerState.Eviction.ANY_KEY : ServerState.Eviction.NO_EVICTION;
        server.skew = skew;
        server.startedAt = server.time();
        servers.add(server);
        return server;
    }
}

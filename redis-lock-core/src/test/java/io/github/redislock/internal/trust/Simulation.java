package io.github.redislock.internal.trust;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/**
 * One seeded schedule: three processes, a primary with up to two replicas, an authority, and faults that overlap.
 *
 * <p>It assumes what the guarantees page does: failovers are some seconds apart, a clock that jumps ends up ahead of
 * the applications' clocks, and where INFO is denied an old primary is not put back without having copied its successor.
 */
final class Simulation {

    static final Timing TIMING = new Timing(2000, 200);
    static final int AUTHORITY = 3;

    private static final int FIRST_PROCESS = 4;
    private static final int NODES = FIRST_PROCESS + 3;
    private static final long START = 10_000_000;
    private static final long TICK = 50;
    private static final long FAULTS_END = START + 6000;
    private static final long LONGEST_FAULT = 5000;
    private static final long RECOVERY = 14_000;

    private record Event(long at, long sequence, Runnable action) implements Comparable<Event> {

        @Override
        public int compareTo(Event other) {
            return at != other.at ? Long.compare(at, other.at) : Long.compare(sequence, other.sequence);
        }
    }

    final SplittableRandom random;
    final Set<Rule> rules;
    final List<SimulatedServer> servers = new ArrayList<>();
    final boolean deniesInfo;
    final boolean evicts;
    final boolean proxied;

    long now = START;
    long names;
    long offsets;
    SimulatedServer named;

    @Nullable
    SimulatedServer lastPromoted;

    private final PriorityQueue<Event> events = new PriorityQueue<>();
    private final List<SimulatedProcess> processes = new ArrayList<>();
    private final long[][] cutUntil = new long[NODES][NODES];
    private long sequence;
    private long calmFrom = FAULTS_END;
    private long nextFailover;
    private long grantedAt;
    private @Nullable String violation;

    private Simulation(long seed, Set<Rule> rules) {
        this.random = new SplittableRandom(seed);
        this.rules = rules;
        this.deniesInfo = random.nextInt(8) == 0;
        this.evicts = random.nextInt(6) == 0;
        this.proxied = random.nextInt(4) == 0;
        int replicas = (random.nextInt(7) + 2) / 3;
        for (int number = 0; number <= replicas; number++) {
            servers.add(new SimulatedServer(this, number));
        }
        named = servers.get(0);
        named.write(named.data);
        for (SimulatedServer replica : servers.subList(1, servers.size())) {
            replica.follow(named);
            replica.copy();
        }
        for (int node = FIRST_PROCESS; node < NODES; node++) {
            processes.add(new SimulatedProcess(this, node));
        }
    }

    /** Returns what went wrong, if anything did. */
    static Optional<String> run(long seed, Set<Rule> rules) {
        return Optional.ofNullable(new Simulation(seed, rules).run()).map(what -> "seed " + seed + ": " + what);
    }

    void after(long millis, Runnable action) {
        events.add(new Event(now + millis, sequence++, action));
    }

    long latency() {
        return now < calmFrom && random.nextInt(50) == 0 ? random.nextInt(300) : random.nextInt(5);
    }

    boolean connected(int one, int other) {
        return now >= cutUntil[one][other];
    }

    void leaseCounted(SimulatedProcess holder, boolean granted) {
        grantedAt = granted ? now : grantedAt;
        for (SimulatedProcess other : processes) {
            if (other != holder && other.validUntil > now) {
                violation = "two valid leases at " + (now - START) + " ms";
            }
        }
    }

    private @Nullable String run() {
        // Faults come in bursts, so that they meet within the short periods that the rules are about.
        long burst = 0;
        for (int faults = 2 + random.nextInt(9); faults > 0; faults--) {
            burst = burst == 0 || random.nextInt(4) == 0 ? 300 + random.nextLong(FAULTS_END - START - 1300) : burst;
            after(burst + random.nextInt(random.nextBoolean() ? 200 : 1000), this::fault);
        }
        tick();
        while (violation == null && grantedAt <= calmFrom) {
            Event event = events.remove();
            now = event.at();
            event.action().run();
            // A key that was written by a clock that had jumped outlives its lease on a promoted replica.
            if (now > calmFrom + RECOVERY
                    && servers.stream().allMatch(server -> now > calmFrom + RECOVERY + server.clockAhead)) {
                return "no grant after the faults stopped";
            }
        }
        return violation;
    }

    private void tick() {
        int first = random.nextInt(processes.size());
        for (int i = 0; i < processes.size(); i++) {
            processes.get((first + i) % processes.size()).tick();
        }
        for (SimulatedServer server : servers) {
            if (random.nextInt(4) == 0) {
                server.copy();
            }
            if (random.nextInt(20) == 0) {
                server.snapshot = server.data;
            }
        }
        after(TICK, this::tick);
    }

    private void fault() {
        long length = 1 + random.nextLong(LONGEST_FAULT);
        calmFrom = Math.max(calmFrom, now + length);
        SimulatedServer server = random.nextBoolean() ? named : any(servers);
        switch (random.nextInt(15)) {
            case 0, 1 -> cut(random.nextInt(NODES), random.nextInt(NODES), length);
            case 2 -> cut(named.number, any(servers).number, length);
            case 3 -> partition(random.nextInt(1 << NODES), length);
            case 4 -> partition(1 << any(processes).node | (random.nextBoolean() ? 1 << named.number : 0), length);
            case 5 -> any(processes).pausedUntil = now + length;
            case 6 -> replace(random.nextInt(processes.size()));
            case 7 -> crash(server, random.nextBoolean() ? length : random.nextInt(100));
            case 8 -> server.clockAhead += random.nextBoolean() ? 1500 + random.nextInt(5000) : 0;
            case 9 -> evict();
            case 10 -> any(processes).distractedUntil = now + length;
            case 11 -> {
                // A replica that was away is promoted just as it comes back.
                SimulatedServer chosen = any(servers);
                cut(named.number, chosen.number, length);
                calmFrom = Math.max(calmFrom, now + length + 500);
                after(length + random.nextInt(500), () -> failOver(chosen, length));
            }
            default -> failOver(any(servers), length);
        }
    }

    private void cut(int one, int other, long length) {
        cutUntil[one][other] = Math.max(cutUntil[one][other], now + length);
        cutUntil[other][one] = cutUntil[one][other];
    }

    /** Separates the nodes whose bits are set from the rest. */
    private void partition(int side, long length) {
        for (int one = 0; one < NODES; one++) {
            for (int other = 0; other < one; other++) {
                if ((side >> one & 1) != (side >> other & 1)) {
                    cut(one, other, length);
                }
            }
        }
    }

    private void replace(int index) {
        SimulatedProcess old = processes.get(index);
        old.dead = true;
        processes.set(index, new SimulatedProcess(this, old.node));
    }

    private void crash(SimulatedServer server, long length) {
        if (server.alive) {
            server.alive = false;
            calmFrom = Math.max(calmFrom, now + length);
            after(length, () -> server.restart(random.nextBoolean()));
        }
    }

    private void evict() {
        if (evicts && named.isPrimary()) {
            SimulatedServer.Data data = named.data;
            named.evictions++;
            data = random.nextBoolean() ? data.withWitness(null) : data;
            named.write(random.nextInt(4) > 0 ? data.withLedgerEpochs(List.of()).withExpiresAt(0) : data);
        }
    }

    /** The replica is promoted first. The authority, the other replicas and the old primary each follow later. */
    private void failOver(SimulatedServer chosen, long length) {
        if (chosen.upstream == null || !chosen.alive || (deniesInfo && !chosen.synced) || now < nextFailover) {
            return;
        }
        long switchIn = random.nextInt(random.nextBoolean() ? 300 : 1500);
        nextFailover = now + switchIn + TIMING.patience() + TIMING.freshness();
        calmFrom = Math.max(calmFrom, now + switchIn + length);
        chosen.follow(null);
        lastPromoted = chosen;
        after(switchIn, () -> named = chosen);
        if (random.nextBoolean()) {
            int straggler = any(processes).node;
            cut(straggler, chosen.number, length);
            after(random.nextLong(switchIn + 1), () -> cut(straggler, AUTHORITY, length));
        }
        for (SimulatedServer other : servers) {
            after(switchIn + random.nextLong(length), () -> {
                if (other != chosen && lastPromoted == chosen) {
                    other.follow(chosen);
                }
            });
        }
    }

    private <T> T any(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}

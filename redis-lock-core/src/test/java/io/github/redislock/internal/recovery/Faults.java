package io.github.redislock.internal.recovery;

import io.github.redislock.internal.recovery.Referee.Breach;
import java.util.ArrayList;
import java.util.List;

/** Draws the faults of a schedule, lets them end, and sees that grants resume. */
final class Faults {

    private enum Kind {
        RESTART,
        FAILOVER,
        REPOINT,
        CLOCK,
        EVICT,
        MIGRATE,
        CUT,
        PAUSE,
        KILL,
        CLOSE,
        NEWCOMER
    }

    private static final int MOST_ALIVE = 4;

    private final Simulation world;
    private final Timeline time;
    private final Scenario scenario;
    private final Deployment deployment;

    /** Each schedule has only some kinds, so that those come often enough to meet each other. */
    private final List<Kind> kinds = new ArrayList<>();

    private int left;
    private int moving;
    private int lastMoved;
    private long calmAt;

    /** How long grants may take to resume after the last gentle fault is over. */
    private long allowance;

    Faults(Simulation world) {
        this.world = world;
        this.time = world.time;
        this.scenario = world.scenario;
        this.deployment = world.deployment;
        for (Kind kind : Kind.values()) {
            int weight = time.chance(0.6) ? weightOf(kind) : 0;
            for (int i = 0; i < weight; i++) {
                kinds.add(kind);
            }
        }
        kinds.add(scenario.cluster() ? Kind.MIGRATE : Kind.FAILOVER);
        left = scenario.gentle() ? time.between(1, 3) : time.between(2, 9);
    }

    void begin() {
        world.startProcess(!scenario.cold());
        for (int others = time.oneOf(0, 1, 1, 1, 2); others > 0; others--) {
            time.after(time.between(300, 800), () -> world.startProcess(false));
        }
        time.after(time.between(0, 2000), this::save);
        if (scenario.fullGrace()) {
            time.after(500, this::runOtherLockCode);
        }
        time.after(scenario.cold() ? 0 : time.between(2000, 4000), () -> {
            world.flaky = scenario.flakiness() > 0;
            next();
        });
    }

    private int weightOf(Kind kind) {
        return switch (kind) {
            case RESTART, FAILOVER, NEWCOMER -> 2;
            case REPOINT -> scenario.topology() == Scenario.Topology.SINGLE && time.chance(0.3) ? 1 : 0;
            case CLOCK -> time.chance(0.4) ? 2 : 0;
            case EVICT -> scenario.evicts() ? 3 : 0;
            case MIGRATE -> scenario.cluster() ? 4 : 0;
            case CUT -> scenario.gentle() ? 0 : 5;
            case PAUSE -> scenario.gentle() ? 0 : 1;
            case KILL, CLOSE -> 1;
        };
    }

    private void next() {
        allowance = 2000;
        lasts(0);
        strike(time.oneOf(kinds));
        left--;
        if (scenario.gentle() || left == 0) {
            awaitGrants();
        } else {
            time.after(time.chance(0.1) ? time.between(8000, 14_000) : time.between(0, time.oneOf(50, 1000, 4000)), this::next);
        }
    }

    private void awaitGrants() {
        if (moving != 0) {
            lasts(0);
        }
        world.flaky &= time.now < calmAt;
        // A join may have to wait out a grace that follows a roll call.
        long limit = scenario.gentle() ? allowance : 2 * scenario.longestGrace() + Timing.BELIEF;
        if (time.now > calmAt + 600 && world.grantsEverywhere()) {
            time.after(left == 0 ? 800 : time.between(1500, 3000), left == 0 ? () -> world.finished = true : this::next);
        } else if (time.now > calmAt + limit) {
            world.referee.report(scenario.gentle() ? Breach.SLOW : Breach.STUCK, "no grants " + limit + " ms on");
        } else {
            time.after(scenario.gentle() ? 100 : 500, this::awaitGrants);
        }
    }

    private void strike(Kind kind) {
        List<SimulatedProcess> living = world.living();
        SimulatedProcess process = time.oneOf(living);
        SimulatedServer primary = deployment.ownerOf(time.chance(0.5) ? lastMoved : time.between(0, scenario.slots() - 1));
        switch (kind) {
            case RESTART -> restart(scenario.gentle() || time.chance(0.7) ? primary : time.oneOf(deployment.servers));
            case FAILOVER -> failOver(scenario.cluster() && time.chance(0.3) ? deployment.primary(time.between(0, 2)) : primary);
            case REPOINT -> repoint();
            case CLOCK -> setClock(primary);
            case EVICT -> evict(primary);
            case MIGRATE -> migrate(primary);
            case CUT -> cut(process);
            case PAUSE -> pause(process);
            case KILL, CLOSE -> end(process, kind == Kind.CLOSE, living.size() == 1);
            case NEWCOMER -> {
                if (living.size() < MOST_ALIVE) {
                    world.startProcess(false);
                }
            }
        }
    }

    private void restart(SimulatedServer server) {
        time.tell(() -> server + " stops");
        server.running = false;
        time.after(lasts(outage()), () -> deployment.restart(server));
    }

    private void failOver(SimulatedServer old) {
        boolean servesOn = time.chance(0.6);
        time.tell(() -> old + (servesOn ? " is to be replaced, and serves on" : " stops for good"));
        old.running &= servesOn;
        deployment.save(old);
        allowance = servesOn ? 3000 : 2000;
        long skew = kinds.contains(Kind.CLOCK) ? time.oneOf(0, 400, -400, 5000, -5000) : 0;
        time.after(lasts(outage()), () -> deployment.failOver(old.shard, skew));
    }

    private void repoint() {
        allowance = 3000;
        deployment.repoint();
    }

    private void setClock(SimulatedServer server) {
        int step = time.oneOf(150, 300, 900, 2000, 8000, 30_000, 100_000) * time.oneOf(1, 1, -1);
        time.tell(() -> "the clock of " + server + " moves by " + step);
        server.skew += step;
        server.jumpedAt = step > 0 ? time.now : server.jumpedAt;
    }

    private void evict(SimulatedServer server) {
        int what = time.between(1, 7);
        time.tell(() -> server + " evicts (1 record, 2 list, 4 ledger) " + what);
        server.evictions++;
        for (SlotData data : server.data) {
            data.record = Masks.has(what, 0) ? new SlotData.RecoveryRecord() : data.record;
            data.members = Masks.has(what, 1) ? new StoredList() : data.members;
            if (Masks.has(what, 2)) {
                data.stamps.clear();
                data.held = time.chance(0.7) ? null : data.held;
            }
        }
    }

    /** Moves one slot of a primary, or all of them. */
    private void migrate(SimulatedServer from) {
        int owned = deployment.view.slots()[from.shard];
        int target = (from.shard + time.between(1, 2)) % Deployment.SHARDS;
        int chosen = time.chance(0.2) ? owned : 1 << (time.chance(0.4) ? lastMoved : time.between(0, scenario.slots() - 1));
        int slots = ((chosen & owned) == 0 ? Integer.highestOneBit(owned) : chosen) & ~moving;
        allowance = Integer.bitCount(slots) > 1 ? 5000 : 3000;
        for (int slot = 0; slot < scenario.slots(); slot++) {
            int bit = 1 << slot;
            if ((slots & bit) != 0) {
                moving |= bit;
                lastMoved = slot;
                new Migration(world, slot, target, () -> moving &= ~bit).begin();
            }
        }
    }

    private void cut(SimulatedProcess process) {
        int shards = scenario.cluster() ? time.oneOf(1, 2, 4, 3, 5, 6) : 1;
        int targets = time.oneOf(15, 15, 8, 8, shards, shards);
        long until = time.now + lasts(absence());
        time.tell(() -> process + " is cut off from (8 is the authority) " + targets + " until " + (until - Timeline.START));
        for (int target = 0; target < process.cutUntil.length; target++) {
            process.cutUntil[target] = Math.max(process.cutUntil[target], Masks.has(targets, target) ? until : 0);
        }
    }

    private void pause(SimulatedProcess process) {
        process.pausedUntil = Math.max(process.pausedUntil, time.now + lasts(absence()));
        time.tell(() -> process + " is paused until " + (process.pausedUntil - Timeline.START));
    }

    private void end(SimulatedProcess process, boolean orderly, boolean last) {
        if (last && scenario.gentle()) {
            return;
        }
        time.tell(() -> process + (orderly ? " closes" : " is killed"));
        if (orderly) {
            process.close();
        }
        process.alive = false;
        if (last) {
            world.startProcess(false);
        } else if (scenario.gentle() && !orderly) {
            // The roll call then runs in full, which must cost no lease.
            restart(deployment.ownerOf(0));
            allowance = scenario.longestGrace() + 2000;
            left = 1;
        }
    }

    private void save() {
        deployment.save(deployment.ownerOf(time.between(0, scenario.slots() - 1)));
        time.after(time.between(500, 5000), this::save);
    }

    /** It answers no roll call, and its lease is as long as the grace allows. */
    private void runOtherLockCode() {
        SimulatedServer server = deployment.primary(0);
        SlotData.RecoveryRecord record = server.data[0].record;
        int key = scenario.keys();
        SlotData.Held held = LockScripts.holder(server, key);
        if (world.grantsEverywhere() && record.call == 0 && server.jumpedAt == 0 && !scenario.evicts()
                && (held == null || held.lock().taker == null)) {
            server.data[key].held = new SlotData.Held(new Lock(null, key, false, 0, 0), 0, server.time() + Timing.GRACE);
            world.referee.foreignUntil = time.now + Timing.GRACE - Timing.MARGIN;
        }
        time.after(2000, this::runOtherLockCode);
    }

    private long outage() {
        return time.between(0, scenario.gentle() ? 2500 : time.oneOf(0, 0, 300, 3000, 3000, 12_000));
    }

    private long absence() {
        return time.oneOf(500, 2500, 4000, 7000, 9000, 11_000, 13_000, 18_000) + time.between(0, 2000);
    }

    private long lasts(long duration) {
        calmAt = Math.max(calmAt, time.now + duration);
        return duration;
    }
}

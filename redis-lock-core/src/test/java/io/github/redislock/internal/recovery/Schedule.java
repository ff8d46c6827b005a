package io.github.redislock.internal.recovery;

import io.github.redislock.internal.recovery.Referee.Breach;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Starts the processes, draws the faults, and sees that grants resume when those have ended. */
final class Schedule {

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

    /** How long grants may take to resume in a gentle schedule, once the server is back. */
    private static final long PROMPTLY = 2000;

    /** The same where only the authority can tell that something has changed. It is asked every second. */
    private static final long AFTER_A_SWITCH = 3000;

    private final Simulation world;
    private final Timeline time;
    private final Scenario scenario;
    private final Deployment deployment;
    private final Faults faults;

    /** Each schedule has only some kinds, so that those come often enough to meet each other. */
    private final List<Kind> kinds = new ArrayList<>();

    private int left;
    private int lastMoved;
    private long allowance;

    Schedule(Simulation world) {
        this.world = world;
        this.time = world.time;
        this.scenario = world.scenario;
        this.deployment = world.deployment;
        this.faults = new Faults(world);
        for (Kind kind : Kind.values()) {
            kinds.addAll(Collections.nCopies(time.chance(0.6) ? weightOf(kind) : 0, kind));
        }
        kinds.add(scenario.cluster() ? Kind.MIGRATE : Kind.FAILOVER);
    }

    void begin() {
        boolean plotted = !scenario.gentle() && !scenario.cold() && time.chance(0.25);
        left = scenario.gentle() || plotted ? time.between(1, 3) : time.between(2, 9);
        world.startProcess(!scenario.cold());
        for (int others = plotted ? time.oneOf(0, 0, 1) : time.oneOf(0, 1, 1, 1, 2); others > 0; others--) {
            time.after(time.between(300, 800), () -> world.startProcess(false));
        }
        time.after(time.between(0, 2000), this::save);
        if (scenario.fullGrace()) {
            time.after(500, this::runOtherLockCode);
        }
        time.after(scenario.cold() ? 0 : time.between(2000, 4000), () -> {
            world.flaky = scenario.flakiness() > 0;
            if (plotted) {
                new Plots(world, faults).beginOne();
            }
            time.after(plotted ? time.between(0, 14_000) : 0, this::next);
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
        allowance = PROMPTLY;
        faults.lasts(0);
        left--;
        strike(time.oneOf(kinds));
        if (scenario.gentle() || left == 0) {
            awaitGrants();
        } else {
            int gap = time.chance(0.1) ? time.between(8000, 14_000) : time.between(0, time.oneOf(50, 1000, 4000));
            time.after(gap, this::next);
        }
    }

    private void awaitGrants() {
        long calmFor = time.now - faults.calmAt();
        world.flaky &= calmFor < 0;
        // A join may have to wait out a grace that follows a roll call.
        long limit = scenario.gentle() ? allowance : 2 * scenario.longestGrace() + Timing.BELIEF;
        if (calmFor > 600 && world.grantsEverywhere()) {
            time.after(time.between(1000, 2000), left == 0 ? () -> world.finished = true : this::next);
        } else if (calmFor > limit) {
            world.referee.report(scenario.gentle() ? Breach.SLOW : Breach.STUCK, "no grants after " + limit);
        } else {
            time.after(scenario.gentle() ? 100 : 500, this::awaitGrants);
        }
    }

    private void strike(Kind kind) {
        SimulatedProcess process = time.oneOf(world.living());
        SimulatedServer primary = deployment.ownerOf(time.chance(0.5) ? lastMoved : anySlot());
        switch (kind) {
            case RESTART -> {
                boolean named = scenario.gentle() || time.chance(0.7);
                faults.restart(named ? primary : time.oneOf(deployment.servers), outage());
            }
            case FAILOVER -> failOver(primary);
            case REPOINT -> {
                allowance = AFTER_A_SWITCH;
                deployment.repoint();
            }
            case CLOCK ->
                faults.moveClock(
                        primary, (long) time.oneOf(150, 300, 900, 2000, 8000, 30_000, 100_000) * time.oneOf(1, 1, -1));
            case EVICT -> {
                int what = time.between(1, 7);
                faults.evict(primary, Masks.has(what, 0), Masks.has(what, 1), Masks.has(what, 2));
            }
            case MIGRATE -> migrate(primary);
            case CUT -> {
                int shards = scenario.cluster() ? time.between(1, 6) : 1;
                int targets = time.oneOf(Faults.EVERYTHING, Faults.AUTHORITY, shards);
                faults.cut(process, targets, absence());
            }
            case PAUSE -> faults.pause(process, absence());
            case KILL, CLOSE -> end(process, kind == Kind.CLOSE);
            case NEWCOMER -> {
                if (world.living().size() < MOST_ALIVE) {
                    world.startProcess(false);
                }
            }
        }
    }

    private void failOver(SimulatedServer primary) {
        boolean anyShard = scenario.cluster() && time.chance(0.3);
        boolean servesOn = time.chance(0.6);
        long skew = kinds.contains(Kind.CLOCK) ? time.oneOf(0, 400, -400, 5000, -5000) : 0;
        allowance = servesOn ? AFTER_A_SWITCH : PROMPTLY;
        faults.failOver(anyShard ? deployment.primary(time.between(0, 2)) : primary, servesOn, outage(), skew);
    }

    /** Moves one slot of a primary, or all of them. */
    private void migrate(SimulatedServer from) {
        int owned = deployment.view.slots()[from.shard];
        int chosen = owned & (time.chance(0.2) ? owned : 1 << (time.chance(0.4) ? lastMoved : anySlot()));
        int slots = chosen == 0 ? Integer.highestOneBit(owned) : chosen;
        lastMoved = Integer.numberOfTrailingZeros(slots);
        allowance = AFTER_A_SWITCH;
        faults.migrate(slots, (from.shard + time.between(1, 2)) % Deployment.SHARDS, scenario.gentle());
    }

    private void end(SimulatedProcess process, boolean orderly) {
        if (scenario.gentle() && world.living().size() == 1) {
            return;
        }
        faults.end(process, orderly);
        if (scenario.gentle() && !orderly) {
            // The roll call then runs in full, which must cost no lease.
            faults.restart(deployment.ownerOf(0), outage());
            allowance = scenario.longestGrace() + PROMPTLY;
            left = 0;
        }
    }

    private void save() {
        deployment.save(deployment.ownerOf(anySlot()));
        time.after(time.between(500, 5000), this::save);
    }

    /** It answers no roll call and keeps no ledger. Its lease is as long as the grace allows. */
    private void runOtherLockCode() {
        SimulatedServer server = deployment.primary(0);
        int key = scenario.keys();
        if (world.grantsEverywhere() && server.jumpedAt == 0 && !scenario.evicts()) {
            Lock foreign = new Lock(null, key, false, Timing.GRACE, 0);
            server.data[key].held = new SlotData.Held(foreign, 0, 0, server.time() + foreign.length);
            world.referee.foreignUntil = time.now + foreign.length - Timing.MARGIN;
        }
        time.after(2000, this::runOtherLockCode);
    }

    private int anySlot() {
        return time.between(0, scenario.slots() - 1);
    }

    private long outage() {
        return time.between(0, scenario.gentle() ? 2500 : time.oneOf(0, 0, 300, 3000, 3000, 12_000));
    }

    private int absence() {
        return time.oneOf(500, 2500, 4000, 7000, 9000, 11_000, 13_000, 18_000) + time.between(0, 2000);
    }
}

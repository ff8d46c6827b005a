package io.github.redislock.internal.recovery;

import static io.github.redislock.internal.recovery.Faults.AUTHORITY;
import static io.github.redislock.internal.recovery.Faults.EVERYTHING;
import static io.github.redislock.internal.recovery.Faults.SERVERS;

import java.util.List;

/**
 * Series of faults that chance would seldom put in order. Their timing is still random, and other faults fall among
 * them. Each starts with one process that has joined.
 */
final class Plots {

    private final Simulation world;
    private final Timeline time;
    private final Deployment deployment;
    private final Faults faults;
    private final SimulatedProcess first;
    private final int slot;
    private final int source;
    private final int target;

    Plots(Simulation world, Faults faults) {
        this.world = world;
        this.time = world.time;
        this.deployment = world.deployment;
        this.faults = faults;
        this.first = world.processes.get(0);
        this.slot = time.between(0, world.scenario.slots() - 1);
        this.source = deployment.view.ownerOf(slot);
        this.target = (source + time.between(1, 2)) % Deployment.SHARDS;
    }

    void beginOne() {
        if (world.scenario.topology() == Scenario.Topology.SENTINEL && time.chance(0.2)) {
            time.<Runnable>oneOf(List.of(this::successorIsReachedEarly, this::strayEndsAnOldRollCall))
                    .run();
            return;
        }
        boolean unequal = world.scenario.graces() == Scenario.Graces.SOME_RAISED && time.chance(0.5);
        switch (unequal ? 3 : time.between(0, world.scenario.cluster() ? 9 : 4)) {
            case 0 -> newcomerStaysWithTheOldPrimary();
            case 1 -> memberMissesANewcomer();
            case 2 -> replayComesLate();
            case 3 -> holderComesTooLate();
            case 4 -> takerMissesOneOfTwoRollCalls();
            case 5, 6 -> holderCannotReachTheTarget();
            case 7 -> slotLeavesAndReturns();
            case 8 -> sourceFailsOverMidway();
            default -> sourceHearsLate();
        }
    }

    private void newcomerStaysWithTheOldPrimary() {
        long away = time.between(6000, 9500);
        boolean restarts = time.chance(0.3);
        faults.cut(first, SERVERS, away);
        if (restarts) {
            faults.restart(deployment.primary(source), 0);
        }
        long stranded = away - time.between(10, 500);
        long starts = restarts ? 0 : stranded - 10;
        at(starts, () -> {
            SimulatedProcess newcomer = world.startProcess(false);
            at(stranded - starts, () -> faults.cut(newcomer, AUTHORITY, 6000));
        });
        at(away, () -> faults.failOver(deployment.primary(source), true, 0, 0));
    }

    private void successorIsReachedEarly() {
        SimulatedProcess holder = world.startProcess(false);
        long early = time.between(3000, 10_000);
        at(2000, () -> {
            SimulatedServer successor = deployment.promote(source, 0);
            faults.cut(first, AUTHORITY, early);
            first.strayTo(successor);
            at(early, () -> {
                faults.cut(holder, EVERYTHING, 11_000);
                deployment.name(deployment.at(successor.address));
            });
        });
    }

    private void strayEndsAnOldRollCall() {
        SimulatedProcess holder = world.startProcess(false);
        at(2000, () -> {
            faults.cut(holder, SERVERS, 2000);
            deployment.failOver(source, 0);
            SimulatedServer old = deployment.primary(source);
            faults.failOver(old, true, 2000, 0);
            at(time.between(8000, 10_000), () -> {
                long away = time.between(2000, 4000);
                faults.cut(first, AUTHORITY, away);
                first.strayTo(old);
                at(away, () -> {
                    faults.cut(holder, EVERYTHING, 11_000);
                    faults.restart(deployment.primary(source), 0);
                });
            });
        });
    }

    private void memberMissesANewcomer() {
        long away = time.between(2000, 13_000);
        faults.cut(first, SERVERS, away);
        SimulatedProcess newcomer = world.startProcess(false);
        at(away - time.between(0, 500), () -> {
            faults.cut(newcomer, EVERYTHING, 11_000);
            faults.restart(deployment.primary(source), 0);
        });
    }

    private void replayComesLate() {
        world.replayStall = time.between(1500, 8000);
        faults.lasts(world.replayStall + 1000);
        faults.restart(deployment.primary(source), 0);
        at(time.between(500, 1500), () -> faults.moveClock(deployment.primary(source), -10_000));
    }

    private void holderComesTooLate() {
        faults.cut(first, SERVERS, time.between(9000, 15_000));
        faults.restart(deployment.primary(source), 0);
        world.startProcess(false);
    }

    private void takerMissesOneOfTwoRollCalls() {
        long away = time.between(13_000, 18_000);
        faults.cut(first, EVERYTHING, away);
        faults.restart(deployment.primary(source), 0);
        world.startProcess(false);
        at(away - time.between(0, 1000), () -> faults.restart(deployment.primary(source), 0));
    }

    private void holderCannotReachTheTarget() {
        faults.cut(world.startProcess(false), 1 << target, 20_000);
        long move = time.between(2000, 5000);
        at(move, () -> faults.migrate(time.chance(0.5) ? deployment.view.slots()[source] : 1 << slot, target, true));
        if (time.chance(0.5)) {
            at(move + time.between(-1500, 1000), () -> faults.end(first, true));
            at(move + time.between(0, 3000), () -> world.startProcess(false));
        }
    }

    private void slotLeavesAndReturns() {
        long away = time.between(2000, 16_000);
        faults.cut(first, 1 << source, away + 10_000);
        for (SimulatedProcess other : world.living().subList(1, world.living().size())) {
            faults.cut(other, time.oneOf(EVERYTHING, 1 << source), away + 1000);
        }
        faults.migrate(1 << slot, target, true);
        at(away, () -> {
            faults.restart(deployment.primary(target), 0);
            faults.migrate(1 << slot, source, true);
        });
        at(away + time.between(0, 2000), () -> world.startProcess(false));
    }

    private void sourceHearsLate() {
        long switches = time.between(10, 300);
        faults.migration(slot, target, true).tellTheTarget(switches, 6000);
        SimulatedProcess newcomer = world.startProcess(false);
        faults.cut(newcomer, SERVERS, time.between(0, 1500));
        at(switches, () -> faults.cut(newcomer, AUTHORITY, 6000));
    }

    private void sourceFailsOverMidway() {
        faults.migrate(1 << slot, target, false);
        at(time.between(0, 1000), () -> faults.failOver(deployment.primary(source), time.chance(0.5), 0, 0));
        at(time.between(0, 4000), () -> faults.cut(first, time.oneOf(AUTHORITY, 1 << target), 12_000));
    }

    private void at(long delay, Runnable step) {
        time.after(faults.lasts(delay), step);
    }
}

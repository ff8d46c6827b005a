package io.github.redislock.internal.recovery;

import io.github.redislock.internal.recovery.Referee.Breach;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** One schedule: the real client half of the roll call, against modelled servers, under faults drawn from a seed. */
final class Simulation {

    /** At most one of the two is not null. */
    record Outcome(long seed, Breach breach, Exclusion exclusion) {}

    final Timeline time;
    final Scenario scenario;
    final Deployment deployment;
    final LockScripts scripts;
    final Referee referee;
    final List<SimulatedProcess> processes = new ArrayList<>();

    /** Whether messages may still be slow or lost. */
    boolean flaky;

    /** How long the next batch of a replay is held up on its way. */
    long replayStall;

    boolean finished;

    private final Set<Rule> rules;
    private final Set<ServerRule> serverRules;

    private Simulation(long seed, Set<Rule> rules, Set<ServerRule> serverRules, List<String> story) {
        this.rules = rules;
        this.serverRules = serverRules;
        this.time = new Timeline(seed, story);
        this.scenario = Scenario.draw(time);
        this.deployment = new Deployment(time, scenario);
        this.scripts = new LockScripts(serverRules);
        this.referee = new Referee(this);
    }

    /** Tells what happens in {@code story}, unless that is null. */
    static Outcome run(long seed, Set<Rule> rules, Set<ServerRule> serverRules, List<String> story) {
        Simulation world = new Simulation(seed, rules, serverRules, story);
        world.time.tell(world.scenario::toString);
        new Schedule(world).begin();
        while (!world.finished && !world.referee.hasRuled()) {
            world.time.step();
        }
        return new Outcome(seed, world.referee.breach, world.referee.exclusion);
    }

    /** A founder is told that nothing has run before, which spares the schedule a first grace. */
    SimulatedProcess startProcess(boolean founder) {
        SimulatedProcess process = new SimulatedProcess(this, "P" + processes.size(), founder, rules);
        processes.add(process);
        time.tell(() -> process.member.name + " starts, lag " + process.lag);
        return process;
    }

    List<SimulatedProcess> living() {
        return processes.stream().filter(process -> process.alive).toList();
    }

    /** Returns how long a message takes. One that takes longer than the timeout is as good as lost. */
    long delay() {
        return flaky && time.chance(scenario.flakiness()) ? time.between(0, time.oneOf(200, 600, 3000)) : 1;
    }

    ServerState heartbeat(SimulatedProcess process, SimulatedServer server, int home, Heartbeat sent) {
        SlotData.RecoveryRecord record = server.data[home].record;
        long before = record.call + record.version + record.open + record.calling;
        referee.heartbeatArrives(process, server, server.data[home]);
        ServerState state = new HeartbeatScript(server, home, sent, serverRules, referee).run();
        if (before != record.call + record.version + record.open + record.calling || sent.answer() != 0) {
            time.tell(() -> describe(process, server, sent, state));
        }
        if (record.call != 0 && time.chance(0.02)) {
            deployment.save(server);
        }
        return state;
    }

    boolean take(SimulatedServer server, Lock lock) {
        boolean taken = scripts.take(server, lock);
        if (taken) {
            time.tell(() -> server + " writes " + lock);
            referee.stored(lock);
            // A clock that is set back lets a take in after its deadline, and so after its withdrawal.
            lock.undoneIn = 0;
        }
        return taken;
    }

    boolean replay(SimulatedServer server, Lock lock, long millis, long call) {
        referee.replayed(lock, call);
        return scripts.replayMutex(server, lock, millis, call);
    }

    /** Tells whether every process can be granted a lock in every slot, by the server that the authority names. */
    boolean grantsEverywhere() {
        for (SimulatedProcess process : living()) {
            for (int slot = 0; slot < scenario.slots(); slot++) {
                Link link = process.linkFor(slot);
                SimulatedServer owner = deployment.ownerOf(slot);
                SlotData home = owner.data[Masks.home(deployment.view.slots()[owner.shard])];
                if (link == null
                        || link.server() != owner
                        || !owner.running
                        || !owner.serves(slot)
                        || !link.session.clearance().allowsGrant(slot, time.now)
                        || link.session.clearance().epoch() != home.record.epoch) {
                    return false;
                }
            }
        }
        return true;
    }

    private static String describe(
            SimulatedProcess process, SimulatedServer server, Heartbeat sent, ServerState state) {
        String answer = sent.answer() == 0 ? "" : " answers " + sent.names() + (sent.complete() ? " complete" : "");
        return state == null
                ? process + " is ignored by " + server
                : "%s%s at %s: epoch %d call %d %s%s open %s calling %s version %d %s"
                        .formatted(
                                process,
                                answer,
                                server,
                                state.epoch() % 100_000_000,
                                state.call() % 100_000_000,
                                state.cause(),
                                state.recovering() ? " recovering" : "",
                                state.open(),
                                state.calling(),
                                state.version(),
                                state.members());
    }
}

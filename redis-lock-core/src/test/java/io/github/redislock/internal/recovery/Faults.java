package io.github.redislock.internal.recovery;

/** The things that can go wrong. Each ends by itself. */
final class Faults {

    /** The targets of a cut: one bit for each shard, and then one for the authority. */
    static final int SERVERS = (1 << Deployment.SHARDS) - 1;

    static final int AUTHORITY = 1 << SimulatedProcess.AUTHORITY;
    static final int EVERYTHING = SERVERS | AUTHORITY;

    private final Simulation world;
    private final Timeline time;
    private final Deployment deployment;
    private int moving;
    private long calmAt;

    Faults(Simulation world) {
        this.world = world;
        this.time = world.time;
        this.deployment = world.deployment;
    }

    /** Returns when the last fault ends, as far as that is known. */
    long calmAt() {
        return moving != 0 ? Math.max(calmAt, time.now) : calmAt;
    }

    /** Notes that there is no calm for this long, and returns that. */
    long lasts(long duration) {
        calmAt = Math.max(calmAt, time.now + duration);
        return duration;
    }

    void restart(SimulatedServer server, long outage) {
        time.tell(() -> server + " stops");
        server.running = false;
        time.after(lasts(outage), () -> deployment.restart(server));
    }

    /** The authority names the successor after {@code delay}. */
    void failOver(SimulatedServer old, boolean servesOn, long delay, long skew) {
        time.tell(() -> old + (servesOn ? " is to be replaced, and serves on" : " stops for good"));
        old.running &= servesOn;
        deployment.save(old);
        time.after(lasts(delay), () -> deployment.failOver(old.shard, skew));
    }

    void moveClock(SimulatedServer server, long step) {
        time.tell(() -> "the clock of " + server + " moves by " + step);
        server.skew += step;

        server.jumpedAt = step > 0 ? time.now : server.jumpedAt;
    }

    void evict(SimulatedServer server, boolean record, boolean list, boolean ledger) {
        time.tell(() ->
                server + " evicts" + (record ? " record" : "") + (list ? " list" : "") + (ledger ? " ledger" : ""));
        server.evictions++;
        // A ledger that has just left with its slot is out of reach, and puts evicted locks back if it returns.
        SlotData home = server.data[Masks.home(deployment.view.slots()[server.shard])];
        server.evict(record, list, ledger && !home.stamps.isEmpty());
    }

    /** Leaves alone the slots that are moving already, or are there. */
    void migrate(int slots, int target, boolean brisk) {
        for (int slot = 0; slot < world.scenario.slots(); slot++) {
            if (Masks.has(slots & ~moving & ~deployment.view.slots()[target], slot)) {
                migration(slot, target, brisk).begin();
            }
        }
    }

    Migration migration(int slot, int target, boolean brisk) {
        moving |= 1 << slot;
        return new Migration(world, slot, target, brisk, () -> {
            moving &= ~(1 << slot);
            lasts(0);
        });
    }

    void cut(SimulatedProcess process, int targets, long duration) {
        long until = time.now + lasts(duration);
        time.tell(() -> process + " is cut off from " + Masks.slots(targets) + " for " + duration);
        for (int target = 0; target < process.cutUntil.length; target++) {
            process.cutUntil[target] = Math.max(process.cutUntil[target], Masks.has(targets, target) ? until : 0);
        }
    }

    void pause(SimulatedProcess process, long duration) {
        time.tell(() -> process + " is paused for " + duration);
        process.pausedUntil = Math.max(process.pausedUntil, time.now + lasts(duration));
    }

    /** The last process to end is replaced. */
    void end(SimulatedProcess process, boolean orderly) {
        time.tell(() -> process + (orderly ? " closes" : " is killed"));
        if (orderly && process.alive) {
            process.close();
        }
        process.alive = false;
        if (world.living().isEmpty()) {
            world.startProcess(false);
        }
    }
}

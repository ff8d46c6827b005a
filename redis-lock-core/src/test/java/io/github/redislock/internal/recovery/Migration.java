package io.github.redislock.internal.recovery;

/** Moves a slot in the steps that an operator's tool takes. Any other fault may fall between two of them. */
final class Migration {

    private final Simulation world;
    private final Timeline time;
    private final Deployment deployment;
    private final int slot;
    private final int source;
    private final int target;
    private final boolean brisk;
    private final Runnable done;

    Migration(Simulation world, int slot, int target, boolean brisk, Runnable done) {
        this.brisk = brisk;
        this.world = world;
        this.time = world.time;
        this.deployment = world.deployment;
        this.slot = slot;
        this.source = deployment.view.ownerOf(slot);
        this.target = target;
        this.done = done;
    }

    void begin() {
        time.tell(() -> "slot " + slot + " begins to migrate from shard " + source + " to " + target);
        deployment.primary(source).migrating |= 1 << slot;
        time.after(pause(), this::moveKeys);
    }

    private void moveKeys() {
        SimulatedServer from = deployment.primary(source);
        SimulatedServer to = deployment.primary(target);
        if (Masks.has(from.migrating, slot) && from.running && to.running) {
            time.tell(() -> "the keys of slot " + slot + " move");
            SlotData data = from.giveAway(slot);
            SlotData.Held held = data.liveHolder(from.time());
            // MIGRATE sends the time that is left, not the deadline.
            data.held = held == null
                    ? null
                    : new SlotData.Held(
                            held.lock(), held.since(), held.call(), held.expiresAt() - from.time() + to.time());
            to.data[slot] = data;

            from.emptied |= 1 << slot;
        }
        if (!brisk && time.chance(0.15)) {
            time.after(time.between(0, 8000), this::abandon);
        } else {
            time.after(pause(), () -> tellTheTarget(pause(), pause()));
        }
    }

    /** The source serves the slot again, without the keys that have moved. */
    private void abandon() {
        time.tell(() -> "the migration of slot " + slot + " is abandoned");
        SimulatedServer from = deployment.primary(source);
        if (Masks.has(from.emptied, slot)) {
            world.referee.servesAgain(from, slot);
        }
        from.stopMigrating(slot);
        deployment.primary(target).lose(slot);
        done.run();
    }

    /** Alone, this is what a migration comes to if the source is replaced by a replica that knows nothing of it. */
    void tellTheTarget(long authority, long sourceHears) {
        time.tell(() -> "shard " + target + " takes slot " + slot);
        world.referee.servesAgain(deployment.primary(target), slot);
        deployment.primary(target).slots |= 1 << slot;

        time.after(authority, () -> {
            deployment.primary(target).slots |= 1 << slot;
            deployment.assign(slot, target);
        });
        time.after(sourceHears, () -> {
            time.tell(() -> "shard " + source + " hears that it has lost slot " + slot);
            deployment.primary(source).lose(slot);
        });
        time.after(Math.max(authority, sourceHears), () -> {
            deployment.primary(source).lose(slot); // A replica that was promoted meanwhile had not heard.
            done.run();
        });
    }

    private long pause() {
        return time.between(0, brisk ? 300 : time.oneOf(20, 20, 500, 500, 3000, 12_000));
    }
}

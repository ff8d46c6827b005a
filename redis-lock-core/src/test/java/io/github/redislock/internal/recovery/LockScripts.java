package io.github.redislock.internal.recovery;

import io.github.redislock.internal.recovery.SlotData.Held;
import java.util.Arrays;
import java.util.Set;

/** A model of the mutex operations and of replay.lua. Each acts on the slot of one key. */
final class LockScripts {

    private final Set<ServerRule> rules;

    LockScripts(Set<ServerRule> rules) {
        this.rules = rules;
    }

    boolean acceptsEpoch(SimulatedServer server, int homeSlot, long epoch) {
        return server.eviction == ServerState.Eviction.NO_EVICTION
                || server.data[homeSlot].stamps.contains(epoch)
                || !rules.contains(ServerRule.LOCKS_NEED_THE_STAMP);
    }

    boolean acceptsReplay(SimulatedServer server, int homeSlot, long call) {
        return server.data[homeSlot].record.call == call || !rules.contains(ServerRule.REPLAY_NAMES_ITS_ROLL_CALL);
    }

    boolean take(SimulatedServer server, Lock lock) {
        if (read(server, lock.key) != null) {
            return false;
        }
        long floor = Arrays.stream(server.data)
                .mapToLong(slot -> slot.record.floor)
                .max()
                .orElseThrow();
        lock.since = lock.named ? server.micros() : Math.max(server.micros(), floor * 1000);
        write(server, lock, server.micros(), 0, lock.length);
        return true;
    }

    boolean renew(SimulatedServer server, Lock lock, long millis) {
        Held held = read(server, lock.key);
        if (held == null || held.lock() != lock) {
            return false;
        }
        write(server, lock, held.since(), held.call(), millis);
        return true;
    }

    boolean release(SimulatedServer server, Lock lock) {
        Held held = read(server, lock.key);
        if (held == null || held.lock() != lock) {
            return false;
        }
        server.data[lock.key].held = null;
        return true;
    }

    boolean replayMutex(SimulatedServer server, Lock lock, long millis, long call) {
        Held held = read(server, lock.key);
        boolean same = held != null && held.lock() == lock;
        if (server.data[lock.key].released.contains(lock) && rules.contains(ServerRule.RELEASE_BARS_REPLAY)) {
            return false;
        } else if (held != null && !same && !givesWay(server, held, lock, call)) {
            return false;
        }
        write(
                server,
                lock,
                lock.since,
                lock.named ? 0 : call,
                Math.max(millis, same ? held.expiresAt() - server.time() : 0));
        return true;
    }

    boolean replayRelease(SimulatedServer server, int key, SimulatedProcess process) {
        Held held = read(server, key);
        if (held != null && held.lock().taker == process) {
            server.data[key].held = null;
        }
        return true;
    }

    boolean replayReleaseNamed(SimulatedServer server, Lock lock) {
        server.data[lock.key].released.add(lock);
        release(server, lock);
        return true;
    }

    private boolean givesWay(SimulatedServer server, Held held, Lock lock, long call) {
        boolean isLater = held.since() <= lock.since || !rules.contains(ServerRule.LATER_LOCK_WINS);
        boolean isCredible = !lock.named || lock.since <= server.micros() || held.call() != call;
        return rules.contains(ServerRule.REPLAY_OVERRIDES) && isLater && isCredible;
    }

    static Held holder(SimulatedServer server, int key) {
        return server.data[key].liveHolder(server.time());
    }

    /** Redis deletes an expired key when it is read, so a clock that is set back later does not revive it. */
    private static Held read(SimulatedServer server, int key) {
        server.data[key].held = holder(server, key);
        return server.data[key].held;
    }

    private static void write(SimulatedServer server, Lock lock, long since, long call, long millis) {
        server.data[lock.key].held = new Held(lock, since, call, server.time() + millis);
    }
}

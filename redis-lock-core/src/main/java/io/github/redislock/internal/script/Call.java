package io.github.redislock.internal.script;

import io.github.redislock.internal.store.AnnouncedWait;
import io.github.redislock.internal.store.Kind;
import io.github.redislock.internal.store.LeaseId;
import io.github.redislock.internal.store.Mode;
import io.github.redislock.internal.store.NamedLease;
import io.github.redislock.internal.store.NamedRelease;
import io.github.redislock.internal.store.Take;
import io.github.redislock.internal.transport.Operation;
import io.github.redislock.internal.transport.Operation.MicrosSince;
import io.github.redislock.internal.transport.Operation.MillisUntil;
import io.github.redislock.internal.transport.redis.KeyNames;
import io.github.redislock.internal.transport.redis.KeyNames.UpTo;
import java.util.Arrays;
import java.util.List;

/**
 * One call of a function in the lock script. The factory methods are the only place that knows which keys a function
 * touches and in what order it takes its arguments. Each costs Redis time, so an empty last one is left out.
 */
record Call(String function, UpTo keys, List<Object> arguments) {

    private static final int LEAVE_THE_QUEUE = 0;
    private static final int STAY = 1;
    private static final int STAY_FOR_A_GRANT = 2;
    private static final int NO_TOKENS = 0;

    static Call take(Protocol mutex, Take request, boolean listening) {
        int stay = !request.stay() ? LEAVE_THE_QUEUE : request.byMessage() && listening ? STAY_FOR_A_GRANT : STAY;
        Mode mode = request.mode();
        if (!mode.isMutex()) {
            return of(
                    "share_take",
                    UpTo.SHARES,
                    request.owner(),
                    request.leaseMillis(),
                    request.wanted(),
                    stay,
                    mode.permits(),
                    mode.taken());
        }
        return request.unclaimed().isEmpty()
                ? of(mutex.take, UpTo.FENCE, request.owner(), request.leaseMillis(), request.wanted(), stay)
                : of(
                        mutex.take,
                        UpTo.FENCE,
                        request.owner(),
                        request.leaseMillis(),
                        request.wanted(),
                        stay,
                        request.unclaimed());
    }

    static Call extend(Protocol mutex, LeaseId lease, long until) {
        return lease.mode().isMutex()
                ? of(mutex.extend, mutex.extensionKeys, lease.owner(), new MillisUntil(until))
                : of(
                        "share_extend",
                        UpTo.SHARES,
                        lease.owner(),
                        new MillisUntil(until),
                        lease.mode().permits(),
                        lease.mode().taken());
    }

    static Call release(Protocol mutex, LeaseId lease) {
        return lease.mode().isMutex()
                ? of(mutex.release, UpTo.FENCE, lease.owner())
                : of(
                        "share_release",
                        UpTo.SHARES,
                        lease.owner(),
                        lease.mode().permits(),
                        lease.mode().taken());
    }

    static Call takeNamed(Protocol mutex, NamedLease lease, long leaseMillis) {
        return lease.deadline().isEmpty()
                ? of(mutex.take, UpTo.RECORD, lease.owner(), leaseMillis, NO_TOKENS, lease.attempt())
                : of(mutex.take, UpTo.RECORD, lease.owner(), leaseMillis, NO_TOKENS, lease.attempt(), lease.deadline());
    }

    static Call withdrawNamed(NamedLease lease) {
        return of("withdraw", UpTo.RECORD, lease.owner(), lease.attempt());
    }

    static Call releaseNamed(NamedRelease request) {
        NamedLease ours = request.ours();
        String attempt = ours == null ? "" : ours.attempt();
        return of("release_named", UpTo.RECORD, request.owner(), new MicrosSince(request.askedAt()), attempt);
    }

    static Call downgrade(LeaseId lease, long until) {
        return of("downgrade", UpTo.SHARES, lease.owner(), new MillisUntil(until));
    }

    /** A life of zero retracts it. */
    static Call announce(LeaseId lease, AnnouncedWait wait, long lifeMillis) {
        Mode mode = wait.mode();
        String text = String.join(
                "\n",
                "" + wait.heldPermits(),
                wait.waitId(),
                mode.kind().name(),
                "" + mode.permits(),
                "" + mode.taken(),
                wait.key());
        return of("announce", UpTo.WAITS, lease.owner(), lease.mode().permits(), text, lifeMillis);
    }

    static Call keyState() {
        return of("key_state", UpTo.WAITS);
    }

    static Call leave(Kind kind, String process) {
        return of("leave", UpTo.QUEUE, kind.name(), process + "|");
    }

    static Call check(LeaseId lease) {
        return of("holds", UpTo.SHARES, lease.owner(), lease.mode().permits());
    }

    static Call wake() {
        return of("wake", UpTo.QUEUE);
    }

    static Call describe() {
        return of("describe", UpTo.SHARES);
    }

    static Call forceRelease() {
        return of("force_release", UpTo.SHARES);
    }

    static Call replay(Protocol mutex, Journal.Held held) {
        LeaseId lock = held.id();
        NamedLease named = held.named();
        MillisUntil until = new MillisUntil(held.until());
        int leased = held.session() == null ? 0 : 1;
        if (!lock.mode().isMutex()) {
            return of(
                    "share",
                    UpTo.RELEASED,
                    lock.owner(),
                    until,
                    held.since(),
                    leased,
                    lock.mode().permits(),
                    lock.mode().taken());
        }
        return of(
                mutex.replay,
                UpTo.RELEASED,
                named == null ? lock.owner() : named.owner(),
                until,
                held.since(),
                leased,
                lock.owner(),
                named == null ? "" : named.deadline());
    }

    static Call replayReleases(String ownerPrefix, List<String> stillHeld) {
        return of("release", UpTo.SHARES, ownerPrefix, String.join("\n", stillHeld));
    }

    static Call replayReleaseForAnother(String id) {
        return of("release_for_another", UpTo.RELEASED, id);
    }

    Operation on(KeyNames.SlotKeys lock, Operation.Promise promise) {
        return new Operation(function, promise, lock, keys, arguments);
    }

    private static Call of(String function, UpTo keys, Object... arguments) {
        return new Call(function, keys, Arrays.asList(arguments));
    }
}

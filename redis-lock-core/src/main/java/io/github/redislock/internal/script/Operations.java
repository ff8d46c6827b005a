package io.github.redislock.internal.script;

import io.github.redislock.internal.store.AnnouncedWait;
import io.github.redislock.internal.store.Kind;
import io.github.redislock.internal.store.LeaseId;
import io.github.redislock.internal.store.Mode;
import io.github.redislock.internal.store.NamedRelease;
import io.github.redislock.internal.store.Take;
import io.github.redislock.internal.store.Take.IfBusy;
import io.github.redislock.internal.transport.batch.Operation;
import io.github.redislock.internal.transport.batch.Operation.MicrosSince;
import io.github.redislock.internal.transport.batch.Operation.MillisUntil;
import io.github.redislock.internal.transport.batch.Operation.Promise;
import io.github.redislock.internal.transport.redis.KeyNames;
import io.github.redislock.internal.transport.redis.KeyNames.UpTo;
import java.util.List;
import lombok.RequiredArgsConstructor;

/**
 * Turns each request into its call of the lock script. Only this class knows which keys a function touches, and in what
 * order it takes its arguments. Each costs Redis time, so an empty last one is left out.
 */
@RequiredArgsConstructor
final class Operations {

    private final KeyNames names;
    private final Protocol mutex;

    /** Returns what the script calls it. */
    static String code(IfBusy ifBusy) {
        return switch (ifBusy) {
            case LEAVE -> "0";
            case STAY -> "1";
            case STAY_FOR_A_GRANT -> "2";
        };
    }

    /** @param listening whether this process would hear of a grant by message */
    Operation take(Take request, boolean listening) {
        LeaseId lease = request.lease();
        LeaseId.Name name = lease.name();
        Operation take = on(
                        lease.key(),
                        Promise.GRANT,
                        lease.mode().isMutex() ? mutex.take : "share_take",
                        name != null ? UpTo.RECORD : lease.mode().isMutex() ? UpTo.FENCE : UpTo.SHARES)
                .with(lease.holder(), request.leaseMillis(), request.wanted());
        if (name != null) {
            return take.with(lease.owner()).withAny(name.deadline());
        }
        take.with(code(request.stays() && !listening ? IfBusy.STAY : request.ifBusy()));
        return lease.mode().isMutex() ? take.withAny(request.unclaimed()) : withAnySize(take, lease.mode());
    }

    Operation extend(LeaseId lease, long until) {
        Operation extend = lease.mode().isMutex()
                ? on(lease.key(), Promise.RENEWAL, mutex.extend, mutex.extensionKeys)
                : on(lease.key(), Promise.RENEWAL, "share_extend", UpTo.SHARES);
        return withAnySize(extend.with(lease.owner(), new MillisUntil(until)), lease.mode());
    }

    Operation downgrade(LeaseId lease, long until) {
        return on(lease.key(), Promise.RENEWAL, "downgrade", UpTo.SHARES).with(lease.owner(), new MillisUntil(until));
    }

    Operation check(LeaseId lease, Promise promise) {
        return on(lease.key(), promise, "holds", UpTo.SHARES)
                .with(lease.owner(), lease.mode().permits())
                .withAny(lease.name() == null ? "" : lease.holder());
    }

    Operation release(LeaseId lease) {
        if (lease.name() != null) {
            return on(lease.key(), Promise.NONE, "withdraw", UpTo.RECORD).with(lease.holder(), lease.owner());
        }
        Operation release = lease.mode().isMutex()
                ? on(lease.key(), Promise.NONE, mutex.release, UpTo.FENCE)
                : on(lease.key(), Promise.NONE, "share_release", UpTo.SHARES);
        return withAnySize(release.with(lease.owner()), lease.mode());
    }

    Operation releaseNamed(NamedRelease request) {
        LeaseId ours = request.ours();
        return on(request.key(), ours == null ? Promise.ON_ALL_LOCKS : Promise.NONE, "release_named", UpTo.RECORD)
                .with(
                        request.requestId(),
                        new MicrosSince(request.askedAt(), request.repeated()),
                        ours == null ? "" : ours.owner());
    }

    /** @param known the owner of the lock that this process has under that name, or empty */
    Operation extendNamed(LeaseId successor, long leaseMillis, String known) {
        return on(successor.key(), Promise.GRANT, mutex.extendNamed, UpTo.RECORD)
                .with(successor.holder(), leaseMillis, successor.owner(), known);
    }

    Operation holderOf(String key) {
        return on(key, Promise.ON_ALL_LOCKS, "holder_of", UpTo.RECORD);
    }

    Operation announce(LeaseId lease, AnnouncedWait wait, long forMillis) {
        Mode mode = wait.mode();
        String text = String.join(
                "\n",
                "" + wait.heldPermits(),
                wait.waitId(),
                mode.kind().name(),
                "" + mode.permits(),
                "" + mode.taken(),
                wait.key());
        return on(lease.key(), Promise.NONE, "announce", UpTo.WAITS)
                .with(lease.owner(), lease.mode().permits(), text, forMillis);
    }

    Operation keyState(String key) {
        return on(key, Promise.NONE, "key_state", UpTo.WAITS);
    }

    Operation leave(String key, Kind kind, String ownerPrefix) {
        return on(key, Promise.NONE, "leave", UpTo.QUEUE).with(kind.name(), ownerPrefix);
    }

    Operation wake(String key) {
        return on(key, Promise.NONE, "wake", UpTo.QUEUE);
    }

    Operation describe(String key) {
        return on(key, Promise.NONE, "describe", UpTo.SHARES);
    }

    Operation forceRelease(String key) {
        return on(key, Promise.ON_ALL_LOCKS, "force_release", UpTo.SHARES);
    }

    Operation replay(LeaseRecord held) {
        LeaseId lease = held.id();
        LeaseId.Name name = lease.name();
        Operation replay = on(
                        lease.key(), Promise.REPLAY, lease.mode().isMutex() ? mutex.replay : "share", UpTo.RELEASED)
                .with(lease.holder(), new MillisUntil(held.until()), held.since(), held.isUnattended() ? 0 : 1);
        return lease.mode().isMutex()
                ? replay.with(lease.owner(), name == null ? "" : name.deadline())
                : withAnySize(replay, lease.mode());
    }

    Operation replayReleases(String key, String ownerPrefix, List<String> stillHeld) {
        return on(key, Promise.REPLAY, "release", UpTo.SHARES).with(ownerPrefix, String.join("\n", stillHeld));
    }

    Operation replayReleaseForAnother(RecentReleases.Release release) {
        return on(release.key(), Promise.REPLAY, "release_for_another", UpTo.RELEASED)
                .with(release.owner(), release.before());
    }

    private Operation on(String key, Promise promise, String function, UpTo keys) {
        return new Operation(function, promise, names.of(key), keys);
    }

    private static Operation withAnySize(Operation operation, Mode mode) {
        return mode.isMutex() ? operation : operation.with(mode.permits(), mode.taken());
    }
}

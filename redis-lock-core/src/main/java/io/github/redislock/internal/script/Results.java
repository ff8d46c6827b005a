package io.github.redislock.internal.script;

import io.github.redislock.LockAdmin.HeldLock;
import io.github.redislock.LockAdmin.Party;
import io.github.redislock.LockException;
import io.github.redislock.internal.store.AcquireResult;
import io.github.redislock.internal.store.AnnouncedWait;
import io.github.redislock.internal.store.KeyState;
import io.github.redislock.internal.store.Kind;
import io.github.redislock.internal.store.Mode;
import io.github.redislock.internal.store.Ownership;
import io.github.redislock.internal.store.ProcessIdentity;
import io.github.redislock.internal.store.Session;
import io.github.redislock.internal.transport.batch.ScriptError;
import io.github.redislock.internal.transport.redis.Reply;
import java.util.List;
import java.util.Optional;

/** Reads what the functions of the lock script return. */
final class Results {

    private Results() {}

    static boolean succeeded(List<?> results) {
        return number(results, 0) > 0;
    }

    static Ownership ownership(List<?> results) {
        return Ownership.of(succeeded(results));
    }

    /** Notes what was won, given the number of leases and the first token. */
    interface Recorder {
        Session record(int leases, long firstToken);
    }

    /** A take that succeeds returns its first token, and perhaps a number of leases and any other size. */
    static AcquireResult.Granted granted(List<?> results, long sentAt, Recorder recorder) {
        int leases = results.size() > 1 ? (int) number(results, 1) : 1;
        long token = number(results, 0);
        return new AcquireResult.Granted(leases, token, otherSize(results), recorder.record(leases, token), sentAt);
    }

    /** One that does not returns minus a wait in milliseconds, a holder, and perhaps any other size. */
    static AcquireResult.Busy busy(List<?> results, long pollMillis) {
        String holder = Reply.asText(results.get(1));
        boolean foreignHolder = holder.startsWith("?");
        boolean gap = holder.equals("!");
        return new AcquireResult.Busy(
                Math.min(pollMillis, -number(results, 0)),
                foreignHolder || gap ? "" : holder,
                foreignHolder ? Long.parseLong(holder.substring(1)) : 0,
                gap,
                otherSize(results));
    }

    private static int otherSize(List<?> results) {
        return results.size() > 2 ? (int) number(results, 2) : 0;
    }

    /** The size as {@link #heldLock} reads it, whether a writer is queued, what the first in the queue needs, and then each announcement. */
    static KeyState keyState(List<?> results) {
        if (!succeeded(results)) {
            return new KeyState(null, false, 0, List.of());
        }
        int permits = (int) number(results, 1);
        Mode held = permits < 0 ? Mode.MUTEX : permits == 0 ? Mode.SHARED : new Mode(Kind.SEMAPHORE, permits, 1);
        return new KeyState(
                held,
                number(results, 2) > 0,
                (int) number(results, 3),
                results.stream().skip(4).map(Results::blocked).toList());
    }

    private static AnnouncedWait blocked(Object announcement) {
        String[] fields = Reply.asText(announcement).split("\n", 7);
        Mode mode = new Mode(Kind.valueOf(fields[3]), Integer.parseInt(fields[4]), Integer.parseInt(fields[5]));
        return new AnnouncedWait(fields[0], Integer.parseInt(fields[1]), fields[2], fields[6], mode);
    }

    static Optional<HeldLock> heldLock(String key, List<?> results) {
        if (!succeeded(results)) {
            return Optional.empty();
        }
        long permits = number(results, 2);
        String kind = permits < 0 ? "mutex" : permits == 0 ? "shared" : "semaphore";
        return Optional.of(
                new HeldLock(key, kind, number(results, 1), parties(results.get(3)), parties(results.get(4))));
    }

    /** Puts a refusal by the script into words. */
    static LockException explain(String key, String prefix, ScriptError error) {
        if ("SLOTS".equals(error.getMessage())) {
            return new LockException("Lock '" + key + "' cannot be used on this server, which reads braces in a key "
                    + "differently from Redis Cluster and so separates the lock from its helper keys. Use a name and a "
                    + "lock.key-prefix without braces");
        }
        return new LockException("Redis key '" + prefix + key + "' holds something that is not a lock, and was left "
                + "untouched. Use another key or lock.key-prefix");
    }

    static long number(List<?> results, int index) {
        return Reply.asNumber(results.get(index));
    }

    private static List<Party> parties(Object ids) {
        return ((List<?>) ids)
                .stream().map(id -> ProcessIdentity.party(Reply.asText(id))).toList();
    }
}

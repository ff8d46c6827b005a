package io.github.redislock.strategy;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.redislock.LockUnavailableException;
import io.github.redislock.engine.Cleanups;
import io.github.redislock.engine.Futures;
import io.github.redislock.engine.Kind;
import io.github.redislock.engine.LockStore;
import io.github.redislock.engine.Terms;
import io.github.redislock.strategy.Protocol.Step;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import lombok.RequiredArgsConstructor;

/** The engine's commands, as calls of the lock script. */
@RequiredArgsConstructor
final class ScriptedStore implements LockStore {

    /** A third of a queue entry's life in queue.lua, since asking again is also what keeps the entry alive. */
    private static final long POLL_MILLIS = 300;

    private static final long POLL_MILLIS_WITHOUT_WAKE_UPS = 100;

    private final Protocol mutex;
    private final LockScript script;
    private final Identity identity;
    private final Cleanups cleanups;

    @Override
    public CompletableFuture<Verdict> take(String key, Terms terms, int wanted, boolean stay) {
        Kind kind = terms.kind();
        String owner = identity.newOwner();
        byte[] entry = identity.queueEntry(kind);
        Object[] arguments = kind == Kind.MUTEX
                ? new Object[] {owner, terms.leaseMillis(), entry, stay ? 1 : 0, wanted}
                : new Object[] {owner, terms.leaseMillis(), entry, stay ? 1 : 0, wanted, terms.permits()};
        Runnable withdraw = () -> seats(owner, kind == Kind.MUTEX ? 1 : wanted)
                .forEach(seat ->
                        cleanups.send(MILLISECONDS.toNanos(terms.leaseMillis()), () -> release(key, kind, seat)));
        return script.take(protocol(kind).take(), key, withdraw, results -> verdict(kind, owner, results), arguments);
    }

    @Override
    public CompletableFuture<Boolean> extend(String key, Kind kind, String owner, long millis) {
        return script.extend(protocol(kind).extend(), key, owner, millis)
                .exceptionally(ScriptedStore::notOursUnlessUnavailable);
    }

    @Override
    public CompletableFuture<Boolean> release(String key, Kind kind, String owner) {
        return script.release(protocol(kind).release(), key, owner)
                .exceptionally(ScriptedStore::notOursUnlessUnavailable);
    }

    @Override
    public void leave(String key, Kind kind) {
        script.run(Step.LEAVE, key, identity.queueEntry(kind)); // Not retried: the entry expires within a second.
    }

    @Override
    public void wakeNext(String key) {
        script.run(Step.WAKE, key);
    }

    @Override
    public void together(Runnable commands) {
        script.together(commands);
    }

    private Protocol protocol(Kind kind) {
        return kind == Kind.MUTEX ? mutex : Protocol.SHARES;
    }

    private Verdict verdict(Kind kind, String owner, List<?> results) {
        if (LockScript.succeeded(results)) {
            int won = kind == Kind.MUTEX ? 1 : (int) LockScript.number(results, 1);
            return new Granted(seats(owner, won), LockScript.number(results, 0));
        }
        long poll = script.hearsWakeUps() ? POLL_MILLIS : POLL_MILLIS_WITHOUT_WAKE_UPS;
        return new Busy(Math.min(poll, -LockScript.number(results, 0)));
    }

    /** The same ids that shares.lua derives. */
    private static List<String> seats(String owner, int count) {
        return count == 1
                ? List.of(owner)
                : IntStream.rangeClosed(1, count)
                        .mapToObj(seat -> seat == 1 ? owner : owner + '.' + seat)
                        .toList();
    }

    /** If the key has turned into something that is not a lock, it is certainly not the holder's any more. */
    private static boolean notOursUnlessUnavailable(Throwable failure) {
        if (Futures.cause(failure) instanceof LockUnavailableException unavailable) {
            throw unavailable;
        }
        return false;
    }
}

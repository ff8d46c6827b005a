package io.github.redislock.internal.script;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.redislock.internal.engine.Kind;
import io.github.redislock.internal.engine.LockOptions;
import io.github.redislock.internal.engine.LockStore;
import io.github.redislock.internal.engine.LockStore.Busy;
import io.github.redislock.internal.engine.LockStore.Extension;
import io.github.redislock.internal.engine.LockStore.Granted;
import io.github.redislock.internal.engine.LockStore.Holding;
import io.github.redislock.internal.engine.ReleaseRetrier;
import io.github.redislock.internal.engine.Scheduler;
import io.github.redislock.internal.script.Protocol.Step;
import io.github.redislock.internal.transport.Operation;
import io.github.redislock.internal.transport.RedisGateway;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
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
    private final ReleaseRetrier releases;
    private final Scheduler scheduler;

    @Override
    public CompletableFuture<Verdict> take(String key, LockOptions options, int wanted, boolean stay) {
        Kind kind = options.kind();
        String owner = identity.newOwner();
        byte[] entry = identity.queueEntry(kind);
        Object[] arguments = kind == Kind.MUTEX
                ? new Object[] {owner, options.leaseMillis(), entry, stay ? 1 : 0, wanted}
                : new Object[] {owner, options.leaseMillis(), entry, stay ? 1 : 0, wanted, options.permits()};
        Runnable withdraw = () -> seats(owner, kind == Kind.MUTEX ? 1 : wanted).forEach(seat -> {
            Holding holding = new Holding(key, kind, options.permits(), seat, Long.MAX_VALUE);
            long until = scheduler.now() + MILLISECONDS.toNanos(options.leaseMillis());
            releases.send(new ReleaseRetrier.Release(seat, until, true, () -> release(holding)));
        });
        return script.take(protocol(kind).take(), key, withdraw, results -> verdict(kind, owner, results), arguments);
    }

    @Override
    public CompletableFuture<Boolean> extend(Extension extension) {
        Holding held = extension.holding();
        Operation.MillisUntil millis = new Operation.MillisUntil(extension.until());
        Object[] arguments = held.kind() == Kind.MUTEX
                ? new Object[] {held.owner(), millis}
                : new Object[] {held.owner(), millis, held.permits()};
        return script.extend(
                held.key(),
                script.operation(protocol(held.kind()).extend(), Operation.Promise.RENEWAL, held.key(), arguments)
                        .confirmedAt(held.confirmedAt())
                        .lapsingAt(extension.neededBy(), extension.patient()));
    }

    @Override
    public CompletableFuture<Boolean> release(Holding held) {
        Supplier<Operation> release = () ->
                script.operation(protocol(held.kind()).release(), Operation.Promise.NONE, held.key(), held.owner());
        return script.release(
                        held.key(),
                        release.get().confirmedAt(held.confirmedAt()).repeatedAs(release))
                .exceptionally(LockScript::notOursUnlessUnavailable);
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
        RedisGateway.together(commands);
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
}

package io.github.redislock.internal.script;

import io.github.redislock.LockAdmin;
import io.github.redislock.LockAdmin.HeldLock;
import io.github.redislock.LockAdmin.Listing;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.internal.concurrent.Futures;
import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.store.Blocked;
import io.github.redislock.internal.store.Extension;
import io.github.redislock.internal.store.Holding;
import io.github.redislock.internal.store.InDoubtException;
import io.github.redislock.internal.store.Kind;
import io.github.redislock.internal.store.LockStore;
import io.github.redislock.internal.store.NamedLease;
import io.github.redislock.internal.store.NamedRelease;
import io.github.redislock.internal.store.Obstacles;
import io.github.redislock.internal.store.Ownership;
import io.github.redislock.internal.store.ProcessIdentity;
import io.github.redislock.internal.store.StoreEvents;
import io.github.redislock.internal.store.Take;
import io.github.redislock.internal.store.Verdict;
import io.github.redislock.internal.transport.Operation;
import io.github.redislock.internal.transport.Operation.Promise;
import io.github.redislock.internal.transport.ScriptError;
import io.github.redislock.internal.transport.Transport;
import io.github.redislock.internal.transport.redis.KeyNames;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import java.util.function.Supplier;

/** The store in Redis: each command is a call of the lock script. */
public final class ScriptedStore implements LockStore {

    /** A third of a queue entry's life in queue.lua, since asking again is also what keeps the entry alive. */
    private static final long POLL_MILLIS = 300;

    private static final long POLL_MILLIS_WITHOUT_WAKE_UPS = 100;

    private final Protocol mutex;
    private final String prefix;
    private final String channelPrefix;
    private final KeyNames names;
    private final OnDemandPresence presence;

    public ScriptedStore(
            Protocol mutex,
            String prefix,
            Transport.Factory transports,
            ProcessIdentity process,
            Scheduler scheduler,
            StoreEvents events) {
        this.mutex = mutex;
        this.prefix = prefix;
        this.channelPrefix = prefix + "wake:";
        this.names = new KeyNames(prefix);
        this.presence = new OnDemandPresence(() -> {
            process.renew();
            return Presence.open(
                    transports,
                    scheduler,
                    channelPrefix + process.name(),
                    new Messages(names, events, this::countsUnconfirmed));
        });
    }

    @Override
    public CompletableFuture<Verdict> take(Take request) {
        Call call = Call.take(
                mutex,
                request,
                presence.get().queueEntry(request.mode().kind()),
                transport().hearsWakeUps());
        return run(operation(request.key(), call, Promise.GRANT), this::verdict);
    }

    @Override
    public CompletableFuture<Ownership> extend(Extension request) {
        return runExtension(request, Call.extend(mutex, request.holding(), request.until()));
    }

    @Override
    public CompletableFuture<Ownership> check(Holding lease) {
        return runExtension(operation(lease.key(), Call.check(lease), Promise.RENEWAL)
                .confirmedAt(lease.confirmedAt())
                .lapsingAt(Long.MAX_VALUE, false));
    }

    @Override
    public CompletableFuture<Ownership> release(Holding lease) {
        Supplier<Operation> release = () -> operation(lease.key(), Call.release(mutex, lease), Promise.NONE);
        return runRelease(release.get().confirmedAt(lease.confirmedAt()).repeatedAs(release))
                .exceptionally(ScriptedStore::notOursUnlessUnavailable);
    }

    /** Not retried: the entry expires within a second. */
    @Override
    public void leave(String key, Kind kind) {
        run(operation(key, Call.leave(presence.get().queueEntry(kind)), Promise.NONE), Results::succeeded);
    }

    @Override
    public void wakeNext(String key) {
        run(operation(key, Call.wake(), Promise.NONE), Results::succeeded);
    }

    @Override
    public CompletableFuture<Verdict> takeNamed(NamedLease lease, long leaseMillis) {
        return run(operation(lease.key(), Call.takeNamed(mutex, lease, leaseMillis), Promise.GRANT), this::verdict);
    }

    @Override
    public CompletableFuture<Ownership> extendNamed(NamedLease lease, long until, long confirmedAt) {
        return runExtension(operation(lease.key(), Call.extendNamed(mutex, lease, until), Promise.RENEWAL)
                .confirmedAt(confirmedAt)
                .lapsingAt(Long.MAX_VALUE, false));
    }

    @Override
    public CompletableFuture<Ownership> withdrawNamed(NamedLease lease) {
        return runRelease(withdrawal(lease));
    }

    @Override
    public CompletableFuture<Ownership> releaseNamed(NamedRelease request) {
        Operation release = operation(request.key(), Call.releaseNamed(request, channelPrefix), Promise.NONE)
                .confirmedAt(request.confirmedAt());
        NamedLease ours = request.ours();
        return runRelease(ours == null ? release : release.repeatedAs(() -> withdrawal(ours)));
    }

    @Override
    public CompletableFuture<Optional<HeldLock>> describe(String key) {
        return run(operation(key, Call.describe(), Promise.NONE), results -> Results.heldLock(key, results));
    }

    @Override
    public CompletableFuture<Boolean> forceRelease(String key) {
        return run(operation(key, Call.forceRelease(channelPrefix), Promise.NONE), Results::succeeded);
    }

    @Override
    public CompletableFuture<Ownership> downgrade(Extension request) {
        return runExtension(request, Call.downgrade(request.holding(), request.until()));
    }

    @Override
    public CompletableFuture<Void> announce(Holding lease, Blocked wait) {
        return run(
                        operation(lease.key(), Call.announce(lease, wait, Blocked.LIFE_MILLIS), Promise.NONE),
                        Results::succeeded)
                .thenRun(() -> {});
    }

    @Override
    public void retract(Holding lease, Blocked wait) {
        run(operation(lease.key(), Call.announce(lease, wait, 0), Promise.NONE), Results::succeeded);
    }

    @Override
    public CompletableFuture<Obstacles> obstacles(String key) {
        return run(operation(key, Call.obstacles(), Promise.NONE), Results::obstacles);
    }

    @Override
    public LockAdmin.Status status() {
        return transport().status();
    }

    @Override
    public Listing list(int limit) {
        Map<String, HeldLock> found = new TreeMap<>();
        boolean complete = transport().scan(names.pattern(), page -> {
            List<CompletableFuture<Optional<HeldLock>>> answers = page.stream()
                    .flatMap(key -> names.nameIn(key).stream())
                    .map(this::describe)
                    .toList();
            answers.forEach(answer -> Futures.join(answer).ifPresent(lock -> found.put(lock.key(), lock)));
            return found.size() <= limit;
        });
        return new Listing(found.values().stream().limit(limit).toList(), !complete);
    }

    @Override
    public void together(Runnable commands) {
        transport().together(commands);
    }

    @Override
    public void connect() {
        transport().awaitStart();
    }

    @Override
    public void disconnect() {
        presence.disconnect();
    }

    @Override
    public void close() {
        presence.close();
    }

    private boolean countsUnconfirmed(String key) {
        return presence.peek()
                .filter(open -> open.transport().countsUnconfirmed(names.of(key).slot()))
                .isPresent();
    }

    private Transport transport() {
        return presence.get().transport();
    }

    private Verdict verdict(List<?> results) {
        boolean polling = !Results.succeeded(results) && !transport().hearsWakeUps();
        return Results.verdict(results, polling ? POLL_MILLIS_WITHOUT_WAKE_UPS : POLL_MILLIS);
    }

    private Operation withdrawal(NamedLease lease) {
        return operation(lease.key(), Call.withdrawNamed(lease), Promise.NONE).repeatedAs(() -> withdrawal(lease));
    }

    private Operation operation(String key, Call call, Promise promise) {
        return new Operation(call.function(), promise, names.of(key), call.keys(), call.arguments());
    }

    private CompletableFuture<Ownership> runExtension(Extension request, Call call) {
        return runExtension(operation(request.holding().key(), call, Promise.RENEWAL)
                .confirmedAt(request.holding().confirmedAt())
                .lapsingAt(request.neededBy(), request.patient()));
    }

    private CompletableFuture<Ownership> runExtension(Operation extension) {
        return run(extension, Results::ownership).exceptionally(ScriptedStore::notOursUnlessUnavailable);
    }

    /** Finding the key gone is no loss if an earlier copy of the same release may have removed it. */
    private CompletableFuture<Ownership> runRelease(Operation release) {
        return run(release, results -> Ownership.of(Results.succeeded(results) || release.inDoubt()));
    }

    private <T> CompletableFuture<T> run(Operation operation, Function<List<?>, T> reader) {
        return transport().run(operation).handle((results, failure) -> {
            if (failure instanceof ScriptError error) {
                throw Results.explain(operation.name(), prefix, error);
            } else if (failure != null) {
                throw operation.inDoubt()
                        ? new InDoubtException(String.valueOf(failure.getMessage()), failure)
                        : new CompletionException(failure);
            }
            try {
                return reader.apply(results);
            } catch (RuntimeException unreadable) {
                throw new InDoubtException("its reply could not be read", unreadable);
            }
        });
    }

    /** If the key has turned into something that is not a lock, it is certainly not the holder's any more. */
    private static Ownership notOursUnlessUnavailable(Throwable failure) {
        if (Futures.cause(failure) instanceof LockUnavailableException unavailable) {
            throw unavailable;
        }
        return Ownership.NOT_OURS;
    }
}

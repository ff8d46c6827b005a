package io.github.redislock.internal.script;

import io.github.redislock.Limits;
import io.github.redislock.LockAdmin;
import io.github.redislock.LockAdmin.HeldLock;
import io.github.redislock.LockAdmin.Listing;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.internal.concurrent.Futures;
import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.store.AcquireResult;
import io.github.redislock.internal.store.AnnouncedWait;
import io.github.redislock.internal.store.Extension;
import io.github.redislock.internal.store.InDoubtException;
import io.github.redislock.internal.store.KeyState;
import io.github.redislock.internal.store.Kind;
import io.github.redislock.internal.store.LeaseId;
import io.github.redislock.internal.store.LockStore;
import io.github.redislock.internal.store.Mode;
import io.github.redislock.internal.store.NamedLease;
import io.github.redislock.internal.store.NamedRelease;
import io.github.redislock.internal.store.Ownership;
import io.github.redislock.internal.store.ProcessIdentity;
import io.github.redislock.internal.store.Session;
import io.github.redislock.internal.store.StoreEvents;
import io.github.redislock.internal.store.Take;
import io.github.redislock.internal.transport.Operation;
import io.github.redislock.internal.transport.Operation.Promise;
import io.github.redislock.internal.transport.ScriptError;
import io.github.redislock.internal.transport.Transport;
import io.github.redislock.internal.transport.redis.KeyNames;
import io.github.redislock.internal.transport.redis.Reply;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The store in Redis: each command is a call of the lock script. */
public final class ScriptedStore implements LockStore {

    /** A third of a queue entry's life in queue.lua, since asking again is also what keeps the entry alive. */
    private static final long POLL_MILLIS = 300;

    private static final long POLL_MILLIS_WITHOUT_WAKE_UPS = 100;

    private final Protocol mutex;
    private final String prefix;

    private final KeyNames names;
    private final Scheduler scheduler;
    private final OnDemandSession session;

    public ScriptedStore(
            Protocol mutex,
            String prefix,
            Transport.Factory transports,
            ProcessIdentity process,
            Scheduler scheduler,
            StoreEvents events) {
        this.mutex = mutex;
        this.scheduler = scheduler;
        this.prefix = prefix;

        this.names = new KeyNames(prefix);
        this.session = new OnDemandSession(() -> {
            process.renew();
            return new RedisSession(
                    transports, scheduler, mutex, names, process.name(), prefix + "wake:" + process.name(), events);
        });
    }

    @Override
    public CompletableFuture<AcquireResult> take(Take request) {
        RedisSession redis = session.get();
        Call call = Call.take(mutex, request, redis.transport.hearsWakeUps());
        Operation take = operation(request.key(), call, Promise.GRANT);
        take.onSuccess(results -> Results.granted(
                results,
                take.sentAt(),
                (leases, token) -> redis.granted(request, take.slot(), leases, token, take.sentAt())));
        return run(redis, take, results -> result(take, results));
    }

    @Override
    public CompletableFuture<Ownership> extend(Extension request) {
        return runExtension(request, Call.extend(mutex, request.id(), request.until()));
    }

    @Override
    public CompletableFuture<Ownership> check(LeaseId lease) {
        return runOn(session.get(), lease, operation(lease.key(), Call.check(lease), Promise.CHECK));
    }

    @Override
    public CompletableFuture<Ownership> release(LeaseId lease) {
        return runRelease(operation(lease.key(), Call.release(mutex, lease), Promise.NONE), lease.owner())
                .exceptionally(ScriptedStore::notOursUnlessUnavailable);
    }

    /** Not retried: the entry expires within a second. */
    @Override
    public void leave(String key, Kind kind) {
        run(operation(key, Call.leave(kind, session.get().process), Promise.NONE), Results::succeeded);
    }

    @Override
    public CompletableFuture<Ownership> keepUntil(LeaseId lease, long until) {
        RedisSession redis = session.get();
        redis.journal.keeping(lease, until);
        CompletableFuture<Ownership> found =
                runOn(redis, lease, operation(lease.key(), Call.extend(mutex, lease, until), Promise.RENEWAL));
        run(operation(lease.key(), Call.wake(), Promise.NONE), Results::succeeded);
        return found;
    }

    @Override
    public void forget(String id) {
        session.peek().ifPresent(redis -> redis.journal.forget(id));
    }

    @Override
    public void tidy(LeaseId expired) {
        Operation check = operation(expired.key(), Call.check(expired), Promise.NONE);
        session.peek()
                .filter(redis -> redis.transport.keepsExpiredCopies(check.slot()))
                .ifPresent(redis -> redis.transport.run(check));
    }

    @Override
    public CompletableFuture<AcquireResult> takeNamed(NamedLease lease, long leaseMillis) {
        RedisSession redis = session.get();
        Operation take = operation(lease.key(), Call.takeNamed(mutex, lease, leaseMillis), Promise.GRANT);
        take.onSuccess(results -> Results.granted(results, take.sentAt(), (leases, since) -> {
            long until = scheduler.now() + Limits.nanos("expiry", Duration.ofMillis(leaseMillis));
            redis.journal.granted(
                    new Journal.Held(new LeaseId(lease.key(), Mode.MUTEX, lease.attempt()), lease, null, since, until));
            return Session.ENDLESS;
        }));
        return run(redis, take, results -> result(take, results));
    }

    @Override
    public CompletableFuture<Ownership> withdrawNamed(NamedLease lease) {
        return runRelease(operation(lease.key(), Call.withdrawNamed(lease), Promise.NONE), lease.attempt());
    }

    @Override
    public CompletableFuture<Ownership> releaseNamed(NamedRelease request) {
        NamedLease ours = request.ours();
        Call call = Call.releaseNamed(request);
        return ours == null
                ? runRelease(releaseForAnother(request.key(), call, Promise.OVERRULING), null)
                : runRelease(releaseForAnother(request.key(), call, Promise.NONE), ours.attempt());
    }

    @Override
    public CompletableFuture<Optional<HeldLock>> describe(String key) {
        return run(operation(key, Call.describe(), Promise.NONE), results -> Results.heldLock(key, results));
    }

    @Override
    public CompletableFuture<Boolean> forceRelease(String key) {
        return run(releaseForAnother(key, Call.forceRelease(), Promise.OVERRULING), Results::succeeded);
    }

    @Override
    public CompletableFuture<Ownership> downgrade(Extension request) {
        return runExtension(request, Call.downgrade(request.id(), request.until()));
    }

    @Override
    public CompletableFuture<Void> announce(LeaseId lease, AnnouncedWait wait) {
        return run(
                        operation(lease.key(), Call.announce(lease, wait, AnnouncedWait.LIFE_MILLIS), Promise.NONE),
                        Results::succeeded)
                .thenRun(() -> {});
    }

    @Override
    public void retract(LeaseId lease, AnnouncedWait wait) {
        run(operation(lease.key(), Call.announce(lease, wait, 0), Promise.NONE), Results::succeeded);
    }

    @Override
    public CompletableFuture<KeyState> keyState(String key) {
        return run(operation(key, Call.keyState(), Promise.NONE), Results::keyState);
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
        session.disconnect();
    }

    @Override
    public void close() {
        session.close();
    }

    private Transport transport() {
        return session.get().transport;
    }

    private AcquireResult result(Operation take, List<?> results) {
        return take.outcome() instanceof AcquireResult.Granted granted
                ? granted
                : Results.busy(results, transport().hearsWakeUps() ? POLL_MILLIS : POLL_MILLIS_WITHOUT_WAKE_UPS);
    }

    private Operation operation(String key, Call call, Promise promise) {
        return call.on(names.of(key), promise);
    }

    /** If it frees a lock that another process took, the reply has the time that was left, and each holder's id. */
    private Operation releaseForAnother(String key, Call call, Promise promise) {
        Journal journal = session.get().journal;
        return operation(key, call, promise).onSuccess(results -> {
            for (Object id : results.subList(Math.min(2, results.size()), results.size())) {
                long left = Limits.nanos("expiry", Duration.ofMillis(Results.number(results, 1)));
                journal.releasedForAnother(key, Reply.asText(id), scheduler.now() + left);
            }
            return results;
        });
    }

    private CompletableFuture<Ownership> runExtension(Extension request, Call call) {
        RedisSession redis = session.get();
        LeaseId lease = request.id();
        redis.journal.changing(lease, request.until());
        return runOn(
                redis,
                lease,
                operation(lease.key(), call, Promise.RENEWAL)
                        .lapsingAt(request.neededBy(), request.patient())
                        .onSuccess(results -> {
                            redis.journal.extended(lease, request.until());
                            return results;
                        }));
    }

    /** Runs an operation that finds out whether a lock is still there. */
    private CompletableFuture<Ownership> runOn(RedisSession redis, LeaseId lock, Operation operation) {
        return run(redis, operation, Results::ownership)
                .exceptionally(ScriptedStore::notOursUnlessUnavailable)
                .whenComplete((found, failure) -> {
                    if (found == Ownership.NOT_OURS) {
                        redis.journal.released(lock.key(), lock.owner());
                    }
                });
    }

    /**
     * Finding the key gone is no loss if an earlier copy of the same release may have removed it. Nor is it if a replay
     * came in between, since that leaves out what is being released.
     */
    private CompletableFuture<Ownership> runRelease(Operation release, @Nullable String ourId) {
        RedisSession redis = session.get();
        int replays = redis.replayer.mark();
        if (ourId != null) {
            redis.journal.released(release.name(), ourId);
        }
        return run(
                redis,
                release,
                results -> Ownership.of(Results.succeeded(results)
                        || release.inDoubt()
                        || (ourId != null && redis.replayer.mark() != replays)));
    }

    private <T> CompletableFuture<T> run(Operation operation, Function<List<?>, T> reader) {
        return run(session.get(), operation, reader);
    }

    private <T> CompletableFuture<T> run(RedisSession redis, Operation operation, Function<List<?>, T> reader) {
        return redis.transport.run(operation).handle((results, failure) -> {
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

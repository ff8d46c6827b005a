package io.github.redislock.internal.script;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.redislock.Limits;
import io.github.redislock.LockAdmin;
import io.github.redislock.LockAdmin.HeldLock;
import io.github.redislock.LockAdmin.Listing;
import io.github.redislock.internal.concurrent.Futures;
import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.store.AcquireResult;
import io.github.redislock.internal.store.AnnouncedWait;
import io.github.redislock.internal.store.KeyState;
import io.github.redislock.internal.store.Kind;
import io.github.redislock.internal.store.LeaseId;
import io.github.redislock.internal.store.LockStore;
import io.github.redislock.internal.store.NamedRelease;
import io.github.redislock.internal.store.Ownership;
import io.github.redislock.internal.store.ProcessIdentity;
import io.github.redislock.internal.store.Renewal;
import io.github.redislock.internal.store.Session;
import io.github.redislock.internal.store.StoreEvents;
import io.github.redislock.internal.store.Take;
import io.github.redislock.internal.transport.Transport;
import io.github.redislock.internal.transport.batch.Operation;
import io.github.redislock.internal.transport.redis.KeyNames;
import io.github.redislock.internal.transport.redis.Reply;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The store in Redis: each command is a call of the lock script. */
public final class ScriptedStore implements LockStore {

    private static final long POLL_MILLIS_WITHOUT_WAKE_UPS = 100;

    private final KeyNames names;
    private final Operations operations;
    private final Scheduler scheduler;
    private final OnDemandSession session;

    public ScriptedStore(
            Protocol mutex,
            String prefix,
            Transport.Factory transports,
            ProcessIdentity process,
            Scheduler scheduler,
            StoreEvents events) {

        this.scheduler = scheduler;

        this.names = new KeyNames(prefix);
        this.operations = new Operations(names, mutex);
        this.session = new OnDemandSession(() -> {
            process.renew();
            return new RedisSession(transports, scheduler, operations, names, process.name(), events);
        });
    }

    @Override
    public CompletableFuture<AcquireResult> take(Take request) {
        RedisSession redis = session.get();
        Operation take = operations.take(request, redis.transport.hearsWakeUps());
        take.onSuccess(results -> Results.granted(
                results,
                take.sentAt(),
                (leases, token) -> request.lease().name() == null
                        ? redis.granted(request, take.slot(), leases, token, take.sentAt())
                        : grantedNamed(redis, request.lease(), request.leaseMillis(), token)));
        return redis.run(
                take,
                results -> take.outcome() instanceof AcquireResult.Granted granted
                        ? granted
                        : Results.busy(
                                results,
                                redis.transport.hearsWakeUps() ? Take.POLL_MILLIS : POLL_MILLIS_WITHOUT_WAKE_UPS));
    }

    @Override
    public CompletableFuture<Ownership> renew(Renewal request) {
        RedisSession redis = session.get();
        LeaseId lease = request.lease();
        return switch (request.purpose()) {
            case EXTEND -> extend(redis, request, operations.extend(lease, request.until()));
            case DOWNGRADE -> extend(redis, request, operations.downgrade(lease, request.until()));
            case CHECK -> redis.check(lease);
            case LEAVE_TO_EXPIRE -> leaveToExpire(redis, lease, request.until());
        };
    }

    @Override
    public CompletableFuture<Ownership> release(LeaseId lease) {
        return runRelease(operations.release(lease), lease, Ownership.NOT_OURS);
    }

    /** Not retried: the entry expires within a second. */
    @Override
    public void leave(String key, Kind kind) {
        RedisSession redis = session.get();
        redis.transport.run(operations.leave(key, kind, redis.ownerPrefix));
    }

    @Override
    public @Nullable LeaseId findNamed(String key, String requestId) {
        return session.get().journal.findNamed(key, requestId);
    }

    @Override
    public CompletableFuture<Ownership> releaseNamed(NamedRelease request) {
        RedisSession redis = session.get();
        if (!request.repeated()) {
            redis.journal.unwanted(request.key(), request.requestId());
        }
        Operation release = notingWhatItFrees(operations.releaseNamed(request), request.requestId());
        return runRelease(release, request.ours(), null).thenApply(found -> {
            // This process's own lock is released even during a recovery. One that extended it may yet put it back.
            if (request.ours() != null && !redis.transport.isOpen(release.slot())) {
                NamedRelease again =
                        new NamedRelease(request.key(), request.requestId(), request.askedAt(), true, null);
                redis.transport.run(notingWhatItFrees(operations.releaseNamed(again), request.requestId())
                        .lapsingAt(request.askedAt() + NamedRelease.RETRY_NANOS, true));
            }
            return found;
        });
    }

    @Override
    public CompletableFuture<Ownership> extendNamed(LeaseId successor, long leaseMillis) {
        RedisSession redis = session.get();
        LeaseId ours = redis.journal.findNamed(successor.key(), successor.holder());
        List<LeaseId> givenUp = redis.journal.givenUp(successor);
        Operation extend = operations
                .extendNamed(successor, leaseMillis, ours == null ? "" : ours.owner())
                .onSuccess(results -> {
                    redis.noteReleases(successor.key(), results, successor.holder());
                    givenUp.forEach(redis.journal::replaced);
                    return grantedNamed(redis, successor, leaseMillis, Results.number(results, 0));
                });
        redis.journal.mayHave(successor, scheduler.now() + MILLISECONDS.toNanos(leaseMillis), extend.result);
        return redis.run(extend, Results::ownership).whenComplete((found, failure) -> {
            if (failure == null || !extend.inDoubt()) {
                redis.journal.answered(successor);
            }
        });
    }

    @Override
    public CompletableFuture<Optional<String>> holderOf(String key) {
        return session.get()
                .run(
                        operations.holderOf(key),
                        results -> results.stream().skip(1).findFirst().map(Reply::asText));
    }

    @Override
    public CompletableFuture<Optional<HeldLock>> describe(String key) {
        return session.get().run(operations.describe(key), results -> Results.heldLock(key, results));
    }

    @Override
    public CompletableFuture<Boolean> forceRelease(String key) {
        return session.get().run(notingWhatItFrees(operations.forceRelease(key), null), Results::succeeded);
    }

    @Override
    public CompletableFuture<?> announce(LeaseId lease, AnnouncedWait wait, long forMillis) {
        return session.get().run(operations.announce(lease, wait, forMillis), Results::succeeded);
    }

    @Override
    public CompletableFuture<KeyState> keyState(String key) {
        return session.get().run(operations.keyState(key), Results::keyState);
    }

    @Override
    public LockAdmin.Status status() {
        return transport().status();
    }

    @Override
    public Listing list(int limit, Predicate<String> wanted) {
        Map<String, HeldLock> found = new TreeMap<>();
        boolean complete = transport().scan(names.pattern(), page -> {
            List<CompletableFuture<Optional<HeldLock>>> answers = page.stream()
                    .flatMap(key -> names.nameIn(key).stream())
                    .filter(wanted)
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

    private Session grantedNamed(RedisSession redis, LeaseId lock, long leaseMillis, long since) {
        long until = scheduler.now() + Limits.nanos("expiry", Duration.ofMillis(leaseMillis));
        redis.journal.granted(new LeaseRecord(lock, null, since, until));
        redis.unattended.start();
        return Session.ENDLESS;
    }

    private CompletableFuture<Ownership> extend(RedisSession redis, Renewal request, Operation operation) {
        redis.journal.changing(request.lease(), request.until());
        return redis.runOn(
                request.lease(),
                operation.lapsingAt(request.neededBy(), request.patient()).onSuccess(results -> {
                    redis.journal.extended(request.lease(), request.until());
                    return results;
                }));
    }

    private CompletableFuture<Ownership> leaveToExpire(RedisSession redis, LeaseId lease, long until) {
        redis.journal.leavingToExpire(lease, until);
        redis.unattended.start();
        CompletableFuture<Ownership> found = redis.runOn(lease, operations.extend(lease, until));
        redis.transport.run(operations.wake(lease.key()));
        return found;
    }

    private Operation notingWhatItFrees(Operation release, @Nullable String requestId) {
        RedisSession redis = session.get();
        return release.onSuccess(results -> {
            redis.noteReleases(release.name(), results, requestId);
            return results;
        });
    }

    /**
     * Finding the key gone is no loss if an earlier copy of the same release may have removed it. Nor is it if a replay
     * came in between, since that leaves out what is being released.
     */
    private CompletableFuture<Ownership> runRelease(
            Operation release, @Nullable LeaseId ours, @Nullable Ownership ifNotALock) {
        RedisSession redis = session.get();
        int replays = redis.replayer.mark();
        if (ours != null) {
            redis.journal.released(ours);
        }
        return redis.run(
                release,
                results -> Ownership.of(Results.succeeded(results)
                        || release.inDoubt()
                        || (ours != null && redis.replayer.mark() != replays)),
                ifNotALock);
    }
}

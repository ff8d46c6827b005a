package io.github.redislock.internal.memory;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.redislock.Limits;
import io.github.redislock.LockAdmin;
import io.github.redislock.LockAdmin.HeldLock;
import io.github.redislock.LockAdmin.Listing;
import io.github.redislock.LockAdmin.Party;
import io.github.redislock.LockException;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.internal.concurrent.Futures;
import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.memory.Key.Holder;
import io.github.redislock.internal.memory.Key.Place;
import io.github.redislock.internal.store.AcquireResult;
import io.github.redislock.internal.store.AnnouncedWait;
import io.github.redislock.internal.store.Extension;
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
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;

/** One process's view of a {@link MemoryServer}. It answers on the calling thread. */
@RequiredArgsConstructor
public final class MemoryStore implements LockStore {

    private static final long POLL_MILLIS = 300;
    private static final int MAX_PARTIES = 100;

    private final MemoryServer server;
    private final BooleanSupplier reachable;
    private final ProcessIdentity process;
    private final Scheduler scheduler;
    private final StoreEvents events;

    @Override
    public CompletableFuture<AcquireResult> take(Take request) {
        return run(request.key(), (key, now, afterwards) -> {
            Place place = new Place(this, request.mode().kind());
            int room = key.room(place, request.mode());
            int otherSize = key.otherSize(request.mode());
            int leases = Math.min(room, request.mostLeases());
            request.owners(leases)
                    .forEach(owner -> key.holders.put(
                            owner,
                            new Holder(
                                    this,
                                    request.mode(),
                                    owner,
                                    now,
                                    now + MILLISECONDS.toNanos(request.leaseMillis()))));
            if (leases == 0 && request.stay()) {
                key.keepPlace(place, request.mode(), now);
            } else if (key.queue.remove(place) != null
                    && (leases == 0 || !request.mode().isMutex())) {
                MemoryServer.wake(request.key(), key, afterwards);
            }
            return leases == 0
                    ? busy(key, now, otherSize)
                    : new AcquireResult.Granted(
                            leases, server.reserveTokens(request.wanted()), otherSize, Session.ENDLESS, 0);
        });
    }

    @Override
    public CompletableFuture<Ownership> extend(Extension request) {
        LeaseId lease = request.id();
        return extend(lease.key(), lease.owner(), request.until());
    }

    @Override
    public CompletableFuture<Ownership> check(LeaseId lease) {
        return run(
                lease.key(),
                (key, now, afterwards) -> Ownership.of(key.holders.values().stream()
                        .anyMatch(holder -> holder.attempt().equals(lease.owner()))));
    }

    @Override
    public CompletableFuture<Ownership> release(LeaseId lease) {
        return release(lease.key(), lease.owner(), holder -> true);
    }

    @Override
    public void leave(String name, Kind kind) {
        run(name, (key, now, afterwards) -> {
            if (key.queue.remove(new Place(this, kind)) != null) {
                MemoryServer.wake(name, key, afterwards);
            }
            return name;
        });
    }

    @Override
    public CompletableFuture<Ownership> keepUntil(LeaseId lease, long until) {
        return extend(lease.key(), lease.owner(), until)
                .thenCompose(found -> run(lease.key(), (key, now, afterwards) -> {
                    MemoryServer.wake(lease.key(), key, afterwards);
                    return found;
                }));
    }

    @Override
    public CompletableFuture<AcquireResult> takeNamed(NamedLease lease, long leaseMillis) {
        return run(lease.key(), (key, now, afterwards) -> {
            if (key.isInUse(now)) {
                return busy(key, now, 0);
            }
            long nanos = Limits.nanos("lease", Duration.ofMillis(leaseMillis));
            key.holders.put(lease.owner(), new Holder(this, Mode.MUTEX, lease.attempt(), now, now + nanos));
            return new AcquireResult.Granted(1, 0, 0, Session.ENDLESS, 0);
        });
    }

    @Override
    public CompletableFuture<Ownership> withdrawNamed(NamedLease lease) {
        return release(lease.key(), lease.owner(), holder -> holder.attempt().equals(lease.attempt()));
    }

    @Override
    public CompletableFuture<Ownership> releaseNamed(NamedRelease request) {
        long askedAt = System.nanoTime() - (scheduler.now() - request.askedAt());
        NamedLease ours = request.ours();
        return release(
                request.key(),
                request.owner(),
                holder -> holder.mode().isMutex()
                        && ((ours != null && holder.attempt().equals(ours.attempt()))
                                || holder.since() - askedAt <= 0));
    }

    @Override
    public CompletableFuture<Optional<HeldLock>> describe(String name) {
        return run(
                name,
                (key, now, afterwards) -> key.holders.values().stream()
                        .max(Comparator.comparingLong(holder -> holder.endsAt() - now))
                        .map(last -> new HeldLock(
                                name,
                                last.mode().kind().name().toLowerCase(Locale.ROOT),
                                NANOSECONDS.toMillis(last.endsAt() - now) + 1,
                                parties(key.holders.values().stream().map(Holder::process)),
                                parties(key.queue.keySet().stream().map(Place::process)))));
    }

    @Override
    public CompletableFuture<Boolean> forceRelease(String name) {
        return ifReachable(() -> server.revoke(name));
    }

    @Override
    public CompletableFuture<Ownership> downgrade(Extension request) {
        LeaseId lease = request.id();
        return run(lease.key(), (key, now, afterwards) -> {
                    key.holders.computeIfPresent(
                            lease.owner(),
                            (owner, holder) -> new Holder(this, Mode.SHARED, owner, holder.since(), holder.endsAt()));
                    MemoryServer.wake(lease.key(), key, afterwards);
                    return request;
                })
                .thenCompose(this::extend);
    }

    @Override
    public CompletableFuture<Void> announce(LeaseId lease, AnnouncedWait wait) {
        return run(
                        lease.key(),
                        (key, now, afterwards) -> Optional.ofNullable(
                                key.blocked.put(wait, now + MILLISECONDS.toNanos(AnnouncedWait.LIFE_MILLIS))))
                .thenRun(() -> {});
    }

    @Override
    public void retract(LeaseId lease, AnnouncedWait wait) {
        run(lease.key(), (key, now, afterwards) -> key.blocked.keySet().remove(wait));
    }

    @Override
    public CompletableFuture<KeyState> keyState(String name) {
        return run(name, (key, now, afterwards) -> key.keyState());
    }

    @Override
    public LockAdmin.Status status() {
        return new LockAdmin.Status(Optional.empty(), Map.of("store", "in memory: it excludes only within this JVM"));
    }

    @Override
    public Listing list(int limit) {
        List<HeldLock> locks = Futures.join(ifReachable(server::names)).stream()
                .flatMap(name -> Futures.join(describe(name)).stream())
                .limit(limit + 1L)
                .toList();
        return new Listing(locks.stream().limit(limit).toList(), locks.size() > limit);
    }

    void wake(String name) {
        if (reachable.getAsBoolean()) {
            events.mayBeFree(name);
        }
    }

    void tellOfLoss(String name) {
        if (reachable.getAsBoolean()) {
            events.mayBeLost(name);
        }
    }

    private CompletableFuture<Ownership> extend(String name, String owner, long until) {
        return run(name, (key, now, afterwards) -> {
            Holder holder = key.holders.get(owner);
            if (holder == null || !holder.attempt().equals(owner)) {
                return Ownership.NOT_OURS;
            }
            key.holders.put(
                    owner,
                    new Holder(
                            holder.process(),
                            holder.mode(),
                            owner,
                            holder.since(),
                            System.nanoTime() + until - scheduler.now()));
            return Ownership.OURS;
        });
    }

    private CompletableFuture<Ownership> release(String name, String owner, Predicate<Holder> meant) {
        return run(name, (key, now, afterwards) -> {
            Holder holder = key.holders.get(owner);
            if (holder == null || !meant.test(holder)) {
                return Ownership.NOT_OURS;
            }
            key.holders.remove(owner);
            MemoryServer.wake(name, key, afterwards);
            return Ownership.OURS;
        });
    }

    private <T> CompletableFuture<T> run(String name, MemoryServer.Command<T> command) {
        return ifReachable(() -> server.run(name, command));
    }

    private <T> CompletableFuture<T> ifReachable(Supplier<T> command) {
        if (!reachable.getAsBoolean()) {
            return CompletableFuture.failedFuture(
                    new LockUnavailableException("the in-memory store has been made unreachable"));
        }
        try {
            return CompletableFuture.completedFuture(command.get());
        } catch (LockException refusal) {
            return CompletableFuture.failedFuture(refusal);
        }
    }

    private static AcquireResult busy(Key key, long now, int otherSize) {
        String holder =
                key.holders.values().stream().map(Holder::attempt).findFirst().orElse("");
        return new AcquireResult.Busy(
                Math.min(POLL_MILLIS, NANOSECONDS.toMillis(key.nanosToNextExpiry(now)) + 1), holder, "", otherSize);
    }

    private static List<Party> parties(Stream<MemoryStore> processes) {
        return processes
                .limit(MAX_PARTIES)
                .map(store -> ProcessIdentity.party(store.process.name() + '|'))
                .toList();
    }
}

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
import io.github.redislock.internal.memory.Key.Holder;
import io.github.redislock.internal.memory.Key.Place;
import io.github.redislock.internal.store.AcquireResult;
import io.github.redislock.internal.store.AnnouncedWait;
import io.github.redislock.internal.store.KeyState;
import io.github.redislock.internal.store.Kind;
import io.github.redislock.internal.store.LeaseId;
import io.github.redislock.internal.store.LockStore;
import io.github.redislock.internal.store.Mode;
import io.github.redislock.internal.store.NamedRelease;
import io.github.redislock.internal.store.Ownership;
import io.github.redislock.internal.store.ProcessIdentity;
import io.github.redislock.internal.store.Renewal;
import io.github.redislock.internal.store.Renewal.Purpose;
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
import org.jspecify.annotations.Nullable;

/** One process's view of a {@link MemoryServer}. It answers on the calling thread, and its engine must go by the server's clock. */
@RequiredArgsConstructor
public final class MemoryStore implements LockStore {

    private final MemoryServer server;
    private final BooleanSupplier reachable;
    private final ProcessIdentity process;
    private final StoreEvents events;

    @Override
    public CompletableFuture<AcquireResult> take(Take request) {
        LeaseId lease = request.lease();
        Mode mode = lease.mode();
        return run(lease.key(), (key, now, afterwards) -> {
            Place place = new Place(this, mode.kind());
            int otherSize = key.otherSize(mode);
            boolean named = lease.name() != null;
            int leases = named && key.isInUse(now) ? 0 : Math.min(key.room(place, mode), request.mostLeases());
            long endsAt = now + Limits.nanos("lease", Duration.ofMillis(request.leaseMillis()));
            request.leases(leases).forEach(id -> key.holders.put(id.holder(), new Holder(this, id, now, endsAt)));
            if (leases == 0 && request.stays()) {
                key.keepPlace(place, mode, now);
            } else if (!named && key.queue.remove(place) != null && (leases == 0 || !mode.isMutex())) {
                MemoryServer.wake(lease.key(), key, afterwards);
            }
            return leases == 0
                    ? busy(key, now, otherSize)
                    : new AcquireResult.Granted(
                            leases, server.reserveTokens(request.wanted()), otherSize, Session.ENDLESS, 0);
        });
    }

    @Override
    public CompletableFuture<Ownership> renew(Renewal request) {
        LeaseId lease = request.lease();
        Purpose purpose = request.purpose();
        return run(lease.key(), (key, now, afterwards) -> {
            Holder holder = key.holders.get(lease.holder());
            if (holder == null || !holder.is(lease)) {
                return Ownership.NOT_OURS;
            } else if (purpose != Purpose.CHECK) {
                LeaseId id = purpose == Purpose.DOWNGRADE ? lease : holder.id();
                key.holders.put(lease.holder(), new Holder(this, id, holder.since(), request.until()));
            }
            if (purpose == Purpose.DOWNGRADE || purpose == Purpose.LEAVE_TO_EXPIRE) {
                MemoryServer.wake(lease.key(), key, afterwards);
            }
            return Ownership.OURS;
        });
    }

    @Override
    public CompletableFuture<Ownership> release(LeaseId lease) {
        return release(lease.key(), lease.holder(), holder -> holder.is(lease));
    }

    @Override
    public boolean isOpenToOtherCode() {
        return false;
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
    public @Nullable LeaseId findNamed(String name, String requestId) {
        return server.run(name, (key, now, afterwards) -> Optional.ofNullable(key.holders.get(requestId)))
                .filter(holder -> equals(holder.process()) && holder.id().name() != null)
                .map(Holder::id)
                .orElse(null);
    }

    @Override
    public CompletableFuture<Ownership> releaseNamed(NamedRelease request) {

        return release(
                request.key(),
                request.requestId(),
                holder -> holder.mode().isMutex()
                        && (!request.repeated()
                                || holder.id().equals(request.ours())
                                || holder.since() <= request.askedAt()));
    }

    @Override
    public CompletableFuture<Ownership> extendNamed(LeaseId successor, long leaseMillis) {
        return run(successor.key(), (key, now, afterwards) -> {
            Holder holder = key.holders.get(successor.holder());
            if (holder == null || holder.id().name() == null) {
                return Ownership.NOT_OURS;
            }
            key.holders.put(
                    successor.holder(), new Holder(this, successor, now, now + MILLISECONDS.toNanos(leaseMillis)));

            return Ownership.OURS;
        });
    }

    @Override
    public CompletableFuture<Optional<String>> holderOf(String name) {
        return run(
                name,
                (key, now, afterwards) -> key.holders.values().stream()
                        .findFirst()
                        .map(holder -> holder.id().name())
                        .map(LeaseId.Name::requestId));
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
    public CompletableFuture<?> announce(LeaseId lease, AnnouncedWait wait, long forMillis) {
        return run(
                lease.key(),
                (key, now, afterwards) ->
                        Optional.ofNullable(key.blocked.put(wait, now + MILLISECONDS.toNanos(forMillis))));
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
    public Listing list(int limit, Predicate<String> wanted) {
        List<HeldLock> locks = Futures.join(ifReachable(server::names)).stream()
                .filter(wanted)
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
        String holder = key.holders.values().stream()
                .map(first -> first.id().owner())
                .findFirst()
                .orElse("");
        return new AcquireResult.Busy(
                Math.min(Take.POLL_MILLIS, NANOSECONDS.toMillis(key.nanosToNextExpiry(now)) + 1),
                holder,
                0,
                false,
                otherSize);
    }

    private static List<Party> parties(Stream<MemoryStore> processes) {
        return processes
                .limit(MAX_PARTIES)
                .map(store -> ProcessIdentity.party(store.process.name() + '|'))
                .toList();
    }
}

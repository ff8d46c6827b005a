package io.github.redislock.internal.engine;

import static java.time.Duration.ofMillis;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.redislock.LockSettings;
import io.github.redislock.internal.store.Extension;
import io.github.redislock.internal.store.Holding;
import io.github.redislock.internal.store.InDoubtException;
import io.github.redislock.internal.store.Kind;
import io.github.redislock.internal.store.LockStore;
import io.github.redislock.internal.store.Mode;
import io.github.redislock.internal.store.Ownership;
import io.github.redislock.internal.store.Session;
import io.github.redislock.internal.store.Take;
import io.github.redislock.internal.store.Verdict;
import io.github.redislock.internal.store.Verdict.Busy;
import io.github.redislock.internal.store.Verdict.Granted;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import lombok.RequiredArgsConstructor;

/** The {@link LockStore} contract in memory, behind a link that delays and loses messages at random. */
@RequiredArgsConstructor
final class ModelStore extends LeaseOnlyStore {

    static final int TIMEOUT_MILLIS = 400;

    private record Seat(String key, Kind kind, long endsAt) {}

    private final ManualScheduler clock;
    private final Random random;
    private final Map<String, Seat> seats = new HashMap<>();
    private long tokens;
    Session session = Session.ENDLESS;
    double lossRate;
    int minDelayMillis = 1;
    int jitterMillis = 1;
    int takes;
    Take last;

    KeyQueues engine(LockSettings settings) {
        return process(settings.withCommandTimeout(ofMillis(TIMEOUT_MILLIS)), clock);
    }

    @Override
    public CompletableFuture<Verdict> take(Take request) {
        int wanted = request.wanted();
        String key = request.key();
        Mode mode = request.mode();
        takes++;
        last = request;
        return send(() -> {
            List<Seat> taken = seats.values().stream()
                    .filter(seat -> seat.key().equals(key))
                    .toList();
            int room = mode.kind() == Kind.MUTEX ? 1 : mode.kind() == Kind.SHARED ? Integer.MAX_VALUE : mode.permits();
            if (taken.size() >= room || taken.stream().anyMatch(seat -> seat.kind() != mode.kind())) {
                return new Busy(30, "", "", 0);
            }
            long first = tokens + 1;
            tokens += wanted;
            List<String> owners = request.owners(Math.min(wanted, room - taken.size()));
            owners.forEach(owner -> seats.put(owner, new Seat(key, mode.kind(), in(request.leaseMillis()))));
            return new Granted(owners.size(), first, 0, session, 0);
        });
    }

    @Override
    public CompletableFuture<Ownership> extend(Extension extension) {
        Holding held = extension.holding();
        long nanos = extension.until() - clock.now();
        return send(() -> Ownership.of(seats.computeIfPresent(
                        held.owner(),
                        (id, seat) -> new Seat(held.key(), held.mode().kind(), clock.now() + nanos))
                != null));
    }

    @Override
    public CompletableFuture<Ownership> check(Holding held) {
        return send(() -> Ownership.of(seats.containsKey(held.owner())));
    }

    @Override
    public CompletableFuture<Ownership> release(Holding held) {
        return send(() -> Ownership.of(seats.remove(held.owner()) != null));
    }

    @Override
    public void leave(String key, Kind kind) {}

    /** Moves a key to the last request, as a release does, and returns that request's owner. */
    String handOver(LeaseHandle from) {
        seats.remove(from.holding().owner());
        seats.put(last.owner(), new Seat(last.key(), Kind.MUTEX, in(last.leaseMillis())));
        return last.owner();
    }

    int seatsTaken() {
        seats.values().removeIf(seat -> seat.endsAt() <= clock.now());
        return seats.size();
    }

    private long in(long millis) {
        return clock.now() + MILLISECONDS.toNanos(millis);
    }

    private <T> CompletableFuture<T> send(Supplier<T> command) {
        CompletableFuture<T> reply = new CompletableFuture<>();
        clock.afterMillis(
                TIMEOUT_MILLIS * 9 / 10,
                () -> reply.completeExceptionally(new InDoubtException("no answer", new TimeoutException())));
        travel(() -> {
            seatsTaken();
            T result = command.get();
            travel(() -> reply.complete(result));
        });
        return reply;
    }

    private void travel(Runnable arrival) {
        if (random.nextDouble() >= lossRate) {
            clock.afterMillis(minDelayMillis + random.nextInt(jitterMillis), arrival);
        }
    }
}

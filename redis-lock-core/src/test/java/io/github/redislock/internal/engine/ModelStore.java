package io.github.redislock.internal.engine;

import static java.time.Duration.ofMillis;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.redislock.LockSettings;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.internal.engine.LockStore.Busy;
import io.github.redislock.internal.engine.LockStore.Extension;
import io.github.redislock.internal.engine.LockStore.Granted;
import io.github.redislock.internal.engine.LockStore.Holding;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import lombok.RequiredArgsConstructor;

/** The {@link LockStore} contract in memory, behind a link that delays and loses messages at random. */
@RequiredArgsConstructor
final class ModelStore implements LockStore {

    static final int TIMEOUT_MILLIS = 400;

    private record Seat(String key, Kind kind, long endsAt) {}

    private final ManualScheduler clock;
    private final Random random;
    private final Map<String, Seat> seats = new HashMap<>();
    private long tokens;
    double lossRate;
    int minDelayMillis = 1;
    int jitterMillis = 1;
    int takes;
    int wakes;

    LockEngine engine(LockSettings settings) {
        return new LockEngine(
                settings.withCommandTimeout(ofMillis(TIMEOUT_MILLIS)),
                this,
                clock,
                new ReleaseRetrier(clock),
                new Listeners(Runnable::run),
                Runnable::run,
                Runnable::run);
    }

    @Override
    public CompletableFuture<Verdict> take(String key, LockOptions options, int wanted, boolean stay) {
        takes++;
        return send(() -> {
            List<Seat> taken = seats.values().stream()
                    .filter(seat -> seat.key().equals(key))
                    .toList();
            int room = options.kind() == Kind.MUTEX
                    ? 1
                    : options.kind() == Kind.SHARED ? Integer.MAX_VALUE : options.permits();
            if (taken.size() >= room || taken.stream().anyMatch(seat -> seat.kind() != options.kind())) {
                return new Busy(30);
            }
            long first = tokens + 1;
            tokens += wanted;
            List<String> owners = IntStream.range(0, Math.min(wanted, room - taken.size()))
                    .mapToObj(seat -> first + "." + seat)
                    .toList();
            owners.forEach(owner -> seats.put(owner, new Seat(key, options.kind(), in(options.leaseMillis()))));
            return new Granted(owners, first);
        });
    }

    @Override
    public CompletableFuture<Boolean> extend(Extension extension) {
        Holding held = extension.holding();
        long nanos = extension.until() - clock.now();
        return send(() -> seats.computeIfPresent(
                        held.owner(), (id, seat) -> new Seat(held.key(), held.kind(), clock.now() + nanos))
                != null);
    }

    @Override
    public CompletableFuture<Boolean> release(Holding held) {
        return send(() -> seats.remove(held.owner()) != null);
    }

    @Override
    public void leave(String key, Kind kind) {}

    @Override
    public void wakeNext(String key) {
        wakes++;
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
        clock.after(
                TIMEOUT_MILLIS * 9 / 10, () -> reply.completeExceptionally(new LockUnavailableException("no answer")));
        travel(() -> {
            seatsTaken();
            T result = command.get();
            travel(() -> reply.complete(result));
        });
        return reply;
    }

    private void travel(Runnable arrival) {
        if (random.nextDouble() >= lossRate) {
            clock.after(minDelayMillis + random.nextInt(jitterMillis), arrival);
        }
    }
}

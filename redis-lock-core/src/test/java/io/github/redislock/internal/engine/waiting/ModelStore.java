package io.github.redislock.internal.engine.waiting;

import static java.time.Duration.ofMillis;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.redislock.LockSettings;
import io.github.redislock.internal.engine.lease.LeaseHandle;
import io.github.redislock.internal.store.AcquireResult;
import io.github.redislock.internal.store.AcquireResult.Busy;
import io.github.redislock.internal.store.AcquireResult.Granted;
import io.github.redislock.internal.store.InDoubtException;
import io.github.redislock.internal.store.Kind;
import io.github.redislock.internal.store.LeaseId;
import io.github.redislock.internal.store.LockStore;
import io.github.redislock.internal.store.Mode;
import io.github.redislock.internal.store.Ownership;
import io.github.redislock.internal.store.Renewal;
import io.github.redislock.internal.store.Session;
import io.github.redislock.internal.store.Take;
import io.github.redislock.support.ManualScheduler;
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

    private record Holder(String key, Kind kind, long endsAt) {}

    private final ManualScheduler clock;
    private final Random random;
    private final Map<String, Holder> holders = new HashMap<>();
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
    public CompletableFuture<AcquireResult> take(Take request) {
        int wanted = request.wanted();
        String key = request.lease().key();
        Mode mode = request.lease().mode();
        takes++;
        last = request;
        return send(() -> {
            List<Holder> taken = holders.values().stream()
                    .filter(held -> held.key().equals(key))
                    .toList();
            int room = mode.kind() == Kind.MUTEX ? 1 : mode.kind() == Kind.SHARED ? Integer.MAX_VALUE : mode.permits();
            if (taken.size() >= room || taken.stream().anyMatch(held -> held.kind() != mode.kind())) {
                return new Busy(30, "", 0, false, 0);
            }
            long first = tokens + 1;
            tokens += wanted;
            List<LeaseId> won = request.leases(Math.min(wanted, room - taken.size()));
            won.forEach(lease -> holders.put(lease.owner(), new Holder(key, mode.kind(), in(request.leaseMillis()))));
            return new Granted(won.size(), first, 0, session, 0);
        });
    }

    @Override
    public CompletableFuture<Ownership> renew(Renewal request) {
        LeaseId held = request.lease();
        if (request.purpose() == Renewal.Purpose.CHECK) {
            return send(() -> Ownership.of(holders.containsKey(held.owner())));
        }
        long nanos = request.until() - clock.now();
        return send(() -> Ownership.of(holders.computeIfPresent(
                        held.owner(),
                        (id, old) -> new Holder(held.key(), held.mode().kind(), clock.now() + nanos))
                != null));
    }

    @Override
    public CompletableFuture<Ownership> release(LeaseId held) {
        return send(() -> Ownership.of(holders.remove(held.owner()) != null));
    }

    @Override
    public void leave(String key, Kind kind) {}

    /** Moves a key to the last request, as a release does, and returns that request's owner. */
    String handOver(LeaseHandle from) {
        holders.remove(from.id().owner());
        holders.put(last.lease().owner(), new Holder(last.lease().key(), Kind.MUTEX, in(last.leaseMillis())));
        return last.lease().owner();
    }

    int leasesHeld() {
        holders.values().removeIf(held -> held.endsAt() <= clock.now());
        return holders.size();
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
            leasesHeld();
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

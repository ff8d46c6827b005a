package io.github.redislock.internal.transport.topology;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.redislock.LockUnavailableException;
import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.transport.batch.CommandBatcher;
import io.github.redislock.internal.transport.primary.Authority;
import io.github.redislock.internal.transport.primary.Connector;
import io.github.redislock.internal.transport.primary.PrimaryConnection;
import io.github.redislock.internal.transport.redis.Address;
import io.github.redislock.internal.transport.redis.Errors;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/**
 * One primary at a given address, or at one of a list. An address can be moved to another server while old
 * connections stay up, so the authority is a new connection: it shows where the address leads now.
 */
public final class FixedTopology extends OnePrimaryTopology {

    /** A listed server that takes longer to answer is taken to be as it last was. */
    private static final long RIVAL_WAIT_MILLIS = 500;

    private final List<Address> addresses;

    /** The latest check of whether each listed server is another primary, and those that were. */
    private final Map<Address, CompletableFuture<Void>> checks = new ConcurrentHashMap<>();

    private final Set<Address> rivals = ConcurrentHashMap.newKeySet();

    private volatile long lastTookNanos;

    public FixedTopology(
            Scheduler scheduler, Connector connector, CommandBatcher.Factory batchers, List<Address> addresses) {
        super(scheduler, connector, batchers, addresses);
        this.addresses = addresses;
    }

    @Override
    protected long namedSince(PrimaryConnection primary, OptionalLong openedAt) {
        long askedAt = openedAt.orElseGet(scheduler::now);
        boolean moved = false;
        try {
            moved = openedAt.isEmpty() && !connector.leadsTo(primary.address, primary);
        } catch (RuntimeException e) {
            if (!primary.lone) {
                throw new LockUnavailableException(Authority.ADDRESS.silence() + ": " + Errors.reason(e), e);
            }
        }
        lastTookNanos = openedAt.isEmpty() ? scheduler.now() - askedAt : lastTookNanos;
        if (moved) {
            throw new WrongServerException(primary.address + " leads to another server now");
        }
        refuseRivals(primary);
        // One with no successor need not answer in time, and must go on working at its connection limit.
        return primary.lone ? scheduler.now() : askedAt;
    }

    /** An answer counts from its question, so a slow one is asked for earlier. */
    @Override
    protected long routineNanos() {
        return Math.max(IN_USE_NANOS / 2, super.routineNanos() - lastTookNanos);
    }

    /** Nothing says which of two primaries in a list is the real one, so neither is named. */
    private void refuseRivals(PrimaryConnection primary) {
        List<Address> others = addresses.stream()
                .filter(other -> !other.equals(primary.address))
                .toList();
        CompletableFuture.allOf(others.stream()
                        .map(other -> checks.compute(
                                other, (unused, last) -> last == null || last.isDone() ? check(other, primary) : last))
                        .toArray(CompletableFuture<?>[]::new))
                .completeOnTimeout(null, RIVAL_WAIT_MILLIS, MILLISECONDS)
                .join();
        others.stream().filter(rivals::contains).findAny().ifPresent(rival -> {
            throw new LockUnavailableException("both " + primary.address + " and " + rival + " are primaries");
        });
    }

    private CompletableFuture<Void> check(Address other, PrimaryConnection primary) {
        return CompletableFuture.runAsync(
                () -> {
                    if (connector.leadsToRival(other, primary)) {
                        rivals.add(other);
                    } else {
                        rivals.remove(other);
                    }
                },
                connector::inBackground);
    }
}

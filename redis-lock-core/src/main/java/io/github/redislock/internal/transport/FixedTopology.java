package io.github.redislock.internal.transport;

import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.transport.primary.Authority;
import io.github.redislock.internal.transport.primary.Connector;
import io.github.redislock.internal.transport.primary.Policy;
import io.github.redislock.internal.transport.primary.PrimaryConnection;
import io.github.redislock.internal.transport.redis.Address;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import lombok.extern.slf4j.Slf4j;

/**
 * One primary at a given address, or at one of a list. An address can be moved to another server while old
 * connections stay up, so this opens a new one now and then to see where it leads.
 */
@Slf4j
public final class FixedTopology extends Topology {

    private static final int HEARTBEATS_BETWEEN_CHECKS = 10;

    private final Connector connector;
    private final List<Address> addresses;
    private final CommandBatcher batcher = addBatcher();
    private final AtomicBoolean asking = new AtomicBoolean();

    public FixedTopology(
            Scheduler scheduler,
            Connector connector,
            CommandBatcher.Factory batchers,
            Policy policy,
            List<Address> addresses) {
        super(scheduler, batchers, Authority.ADDRESS, HEARTBEATS_BETWEEN_CHECKS * policy.heartbeatNanos());
        this.connector = connector;
        this.addresses = addresses;
    }

    @Override
    public void submit(Operation operation) {
        batcher.submit(operation);
    }

    /** Connecting again is itself the question, and a missing replica makes the trust ask. */
    @Override
    public void doubt() {}

    @Override
    protected CommandBatcher batcherFor(int slot) {
        return batcher;
    }

    @Override
    protected CompletableFuture<Void> discover() {
        batcher.supervisor.pointAt(addresses, 0, 0);
        return CompletableFuture.completedFuture(null);
    }

    @Override
    protected void ask(boolean thoroughly) {
        PrimaryConnection primary = batcher.supervisor.primary();
        if (primary != null && asking.compareAndSet(false, true)) {
            connector.inBackground(() -> {
                try {
                    verify(primary);
                } catch (RuntimeException e) {
                    log.debug("Could not check where {} leads", primary.address, e);
                } finally {
                    asking.set(false);
                }
            });
        }
    }

    private void verify(PrimaryConnection primary) {
        long askedAt = scheduler.now();
        if (!connector.leadsTo(primary.address, primary)) {
            batcher.supervisor.drop(primary);
        } else if (addresses.stream().noneMatch(other -> !other.equals(primary.address) && isRival(other, primary))) {
            batcher.supervisor.confirmed(primary, askedAt);
        }
    }

    /** Nothing says which of two primaries in a list is the real one, so neither is vouched for. */
    private boolean isRival(Address other, PrimaryConnection primary) {
        try {
            return !connector.leadsTo(other, primary);
        } catch (RuntimeException replicaOrDown) {
            return false;
        }
    }
}

package io.github.redislock.redis;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.redislock.LockUnavailableException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A topology that has to be asked for. It keeps to one informant while all is well, and moves to the next while in
 * doubt, since the one it has may be cut off from the rest.
 */
abstract class DiscoveredTopology extends Topology {

    private static final long CHECK_NANOS = MILLISECONDS.toNanos(100);

    private final CompletableFuture<Void> firstAttempt = new CompletableFuture<>();
    private final long refreshNanos;

    private volatile String ignorance = "the Redis topology is not known yet";
    private volatile boolean inDoubt;
    private volatile boolean closed;
    private volatile @Nullable Wire informant;
    private int rotation;
    private long lastRefresh;

    DiscoveredTopology(Environment environment, Runnable onConnected, long refreshNanos) {
        super(environment, onConnected);
        this.refreshNanos = refreshNanos;
    }

    abstract List<Address> informants();

    abstract Wire connect(Address informant);

    abstract Request question();

    /** Points the shards at their primaries, or throws if the reply does not name them. */
    abstract void learn(Reply reply, Address informant);

    abstract @Nullable Shard shardFor(int slot);

    @Override
    final CompletableFuture<Void> start() {
        environment.connector.execute(this::refresh);
        return firstAttempt.thenCompose(done -> tried());
    }

    @Override
    final void submit(Operation operation) {
        Shard shard = shardFor(operation.keys.slot());
        if (shard != null) {
            shard.submit(operation);
        } else {
            doubt();
            operation.fail(ignorance);
        }
    }

    @Override
    final void doubt() {
        inDoubt = true;
    }

    @Override
    final void close() {
        closed = true;
        hangUp();
        super.close();
    }

    private void refreshWhenDue() {
        if (inDoubt || environment.now() - lastRefresh >= refreshNanos) {
            environment.connector.execute(this::refresh);
        } else {
            environment.after(
                    Math.min(CHECK_NANOS, lastRefresh + refreshNanos - environment.now()), this::refreshWhenDue);
        }
    }

    private void refresh() {
        lastRefresh = environment.now();
        if (inDoubt) {
            inDoubt = false;
            moveOn();
        }
        for (int left = informants().size(); left > 0 && !closed && !askInformant(); left--) {
            moveOn();
        }
        firstAttempt.complete(null);
        if (closed) {
            close();
        } else {
            environment.scheduler.at(lastRefresh + CHECK_NANOS, this::refreshWhenDue);
        }
    }

    private boolean askInformant() {
        List<Address> known = informants();
        Address address = known.get(Math.floorMod(rotation, known.size()));
        try {
            Wire wire = informant == null ? connect(address) : informant;
            informant = wire;
            Reply reply = wire.exchange(environment.settings.commandTimeout(), question())
                    .get(0);
            if (reply.error() != null) {
                throw new LockUnavailableException(reply.error());
            }
            learn(reply, address);
            return true;
        } catch (RuntimeException e) {
            ignorance = "could not learn the Redis topology from " + address + ": " + Environment.reason(e);
            return false;
        }
    }

    private void moveOn() {
        hangUp();
        rotation++;
    }

    private void hangUp() {
        Wire wire = informant;
        informant = null;
        if (wire != null) {
            wire.close();
        }
    }
}

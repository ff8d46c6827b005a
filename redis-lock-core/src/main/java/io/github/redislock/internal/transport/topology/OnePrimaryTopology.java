package io.github.redislock.internal.transport.topology;

import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.transport.batch.CommandBatcher;
import io.github.redislock.internal.transport.batch.Operation;
import io.github.redislock.internal.transport.primary.Authority;
import io.github.redislock.internal.transport.primary.Connector;
import io.github.redislock.internal.transport.primary.PrimaryConnection;
import io.github.redislock.internal.transport.primary.Target;
import io.github.redislock.internal.transport.redis.Address;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;

/** One primary, reached in a way that does not say which server that is. So each connection is confirmed by itself. */
public abstract class OnePrimaryTopology extends Topology {

    /** A question that hangs must not hold up the next, or a naming would be old by the time that it is renewed. */
    private static final int MAX_QUESTIONS = 3;

    protected final Connector connector;

    private final List<Address> addresses;
    private final CommandBatcher batcher = addBatcher(null);
    private final Semaphore questions = new Semaphore(MAX_QUESTIONS);
    private volatile long askedAt;

    protected OnePrimaryTopology(
            Scheduler scheduler, Connector connector, CommandBatcher.Factory batchers, List<Address> addresses) {
        super(scheduler, batchers, Authority.ADDRESS);
        this.connector = connector;
        this.addresses = addresses;
    }

    /**
     * Asks the authority, and blocks.
     *
     * @param openedAt when the connection was opened, if that was just now
     * @return an instant since which it has named this server
     * @throws RuntimeException if it has not, with the reason
     */
    protected abstract long namedSince(PrimaryConnection primary, OptionalLong openedAt);

    @Override
    public final void submit(Operation operation) {
        batcher.submit(operation);
    }

    /** Nothing to do: reconnecting asks again. */
    @Override
    public final void doubt() {}

    @Override
    public final void connected(PrimaryConnection primary, long startedAt) {
        confirm(primary, OptionalLong.of(startedAt));
    }

    @Override
    public final CommandBatcher batcherFor(int slot) {
        return batcher;
    }

    @Override
    protected final CompletableFuture<Void> discover() {
        batcher.supervisor.pointAt(Target.at(addresses));
        return CompletableFuture.completedFuture(null);
    }

    @Override
    protected final void ask() {
        PrimaryConnection primary = batcher.supervisor.primary();
        // If questions are slow because everything is, more of them would only make that worse.
        boolean rested = questions.availablePermits() == MAX_QUESTIONS || scheduler.now() - askedAt >= IN_USE_NANOS / 2;
        if (primary != null && rested && questions.tryAcquire()) {
            askedAt = scheduler.now();
            connector.inBackground(() -> {
                try {
                    confirm(primary, OptionalLong.empty());
                } finally {
                    questions.release();
                }
            });
        }
    }

    private void confirm(PrimaryConnection primary, OptionalLong openedAt) {
        try {
            batcher.supervisor.confirmed(primary, namedSince(primary, openedAt), ALL_SLOTS);
        } catch (WrongServerException e) {
            batcher.supervisor.refused(primary, String.valueOf(e.getMessage()));
        } catch (RuntimeException e) {
            batcher.supervisor.unconfirmed(String.valueOf(e.getMessage()));
        }
    }
}

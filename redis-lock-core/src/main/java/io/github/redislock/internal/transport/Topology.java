package io.github.redislock.internal.transport;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.recovery.Slots;
import io.github.redislock.internal.recovery.Timing;
import io.github.redislock.internal.transport.primary.Authority;
import io.github.redislock.internal.transport.primary.Connector;
import io.github.redislock.internal.transport.primary.PrimaryConnection;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;

/** Which primary serves each hash slot, and what the authority says of each. It keeps asking, since no naming lasts. */
public abstract class Topology implements CommandBatcher.Router {

    /** Makes the topology of one transport. It may block, and throws if it cannot be known yet. */
    public interface Factory {
        Topology create(Connector connector, CommandBatcher.Factory batchers);
    }

    /** What a primary outside a Cluster has. Never changed. */
    protected static final BitSet ALL_SLOTS = Slots.parse("0-" + (ClusterSlotHashUtil.SLOT_COUNT - 1));

    protected static final long IN_USE_NANOS = SECONDS.toNanos(1);

    /** Short enough of {@link Timing#BELIEF} that the first lock after a quiet time does not have to wait. */
    private static final long IDLE_NANOS = SECONDS.toNanos(2);

    private static final long CHECK_NANOS = MILLISECONDS.toNanos(100);

    protected final Scheduler scheduler;
    protected final List<CommandBatcher> batchers = new CopyOnWriteArrayList<>();

    private final CommandBatcher.Factory factory;
    private final Authority authority;
    private final AtomicLong askedAt = new AtomicLong(Long.MIN_VALUE / 2);
    private volatile long usedAt;
    private volatile boolean inDoubt;
    private volatile boolean closed;

    protected Topology(Scheduler scheduler, CommandBatcher.Factory factory, Authority authority) {
        this.scheduler = scheduler;
        this.factory = factory;
        this.authority = authority;
    }

    /** Makes the first batchers. The future completes when that has been tried, well or badly. */
    protected abstract CompletableFuture<Void> discover();

    /** Starts asking the authority, without blocking. */
    protected abstract void ask();

    /** Returns the time between two questions while all is well. */
    protected long routineNanos() {
        return scheduler.now() - usedAt < MILLISECONDS.toNanos(Timing.GRACE) ? IN_USE_NANOS : IDLE_NANOS;
    }

    @Override
    public void doubt() {
        inDoubt = true;
    }

    @Override
    public void connected(PrimaryConnection primary, long startedAt) {
        askIfWanted();
    }

    @Override
    public final void askIfWanted() {
        if (isWanted()) {
            askIfRested(CHECK_NANOS / 2);
        }
    }

    protected void close() {
        closed = true;
        batchers.forEach(CommandBatcher::close);
    }

    protected final boolean isClosed() {
        return closed;
    }

    /** The predecessor is the batcher that had the new one's slots, if any did. */
    protected final CommandBatcher addBatcher(@Nullable CommandBatcher predecessor) {
        CommandBatcher batcher = factory.create(this, authority, predecessor);
        batchers.add(batcher);
        return batcher;
    }

    /** Starts connecting. The future completes when the first attempts have ended, well or badly. */
    final CompletableFuture<Void> connect() {
        askedAt.set(scheduler.now());
        scheduler.after(CHECK_NANOS, this::check);
        return discover()
                .thenCompose(done -> CompletableFuture.allOf(batchers.stream()
                        .map(batcher -> batcher.supervisor.tried)
                        .toArray(CompletableFuture<?>[]::new)));
    }

    private void check() {
        if (!closed) {
            scheduler.after(CHECK_NANOS, this::check);
            for (CommandBatcher batcher : batchers) {
                if (batcher.wasUsed()) {
                    usedAt = scheduler.now();
                }
            }
            askIfRested(inDoubt || isWanted() ? CHECK_NANOS / 2 : routineNanos() - CHECK_NANOS / 2);
        }
    }

    private boolean isWanted() {
        long now = NANOSECONDS.toMillis(scheduler.now());
        return batchers.stream().anyMatch(batcher -> batcher.supervisor.session.wantsTheAuthority(now));
    }

    private void askIfRested(long restNanos) {
        long last = askedAt.get();
        long now = scheduler.now();
        if (!closed && now - last >= restNanos && askedAt.compareAndSet(last, now)) {
            inDoubt = false;
            ask();
        }
    }
}

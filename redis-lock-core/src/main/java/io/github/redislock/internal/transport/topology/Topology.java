package io.github.redislock.internal.transport.topology;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.recovery.Slots;
import io.github.redislock.internal.recovery.Timing;
import io.github.redislock.internal.transport.batch.CommandBatcher;
import io.github.redislock.internal.transport.primary.Authority;
import io.github.redislock.internal.transport.primary.Connector;
import io.github.redislock.internal.transport.primary.PrimaryConnection;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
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

    /** How soon it is noticed that locks are in use again, or that a naming has run out. */
    private static final long CHECK_NANOS = MILLISECONDS.toNanos(500);

    protected final Scheduler scheduler;
    public final List<CommandBatcher> batchers = new CopyOnWriteArrayList<>();

    private final CommandBatcher.Factory factory;
    private final Authority authority;
    private final Object pace = new Object();

    @GuardedBy("pace")
    private long askedAt;

    @GuardedBy("pace")
    private long checkAt = Long.MAX_VALUE;

    @GuardedBy("pace")
    private long hurryNanos = MILLISECONDS.toNanos(Timing.HURRY);

    @GuardedBy("pace")
    private boolean inDoubt;

    private volatile long usedAt;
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
        askSoon();
    }

    @Override
    public void connected(PrimaryConnection primary, long startedAt) {
        askIfWanted();
    }

    @Override
    public final void askIfWanted() {
        if (isWanted()) {
            askSoon();
        }
    }

    public void close() {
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
    public final CompletableFuture<Void> connect() {
        synchronized (pace) {
            askedAt = scheduler.now();
            checkBy(askedAt + hurryNanos);
        }
        return discover()
                .thenCompose(done -> CompletableFuture.allOf(batchers.stream()
                        .map(batcher -> batcher.supervisor.tried)
                        .toArray(CompletableFuture<?>[]::new)));
    }

    private void askSoon() {
        synchronized (pace) {
            inDoubt = true;
            checkBy(askedAt + hurryNanos);
        }
    }

    @GuardedBy("pace")
    private void checkBy(long due) {
        if (due < checkAt && !closed) {
            checkAt = due;
            scheduler.at(due, () -> check(due));
        }
    }

    private void check(long due) {
        long now = scheduler.now();
        long hurry = Timing.HURRY;
        for (CommandBatcher batcher : batchers) {
            usedAt = batcher.wasUsed() ? now : usedAt;
            hurry = Math.max(hurry, batcher.supervisor.session.hurry());
        }
        boolean wanted = isWanted();
        long routine = routineNanos();
        boolean asking;
        synchronized (pace) {
            if (due != checkAt || closed) {
                return;
            }
            hurryNanos = Math.min(routine, MILLISECONDS.toNanos(hurry));
            asking = now >= askedAt + (inDoubt || wanted ? hurryNanos : routine);
            askedAt = asking ? now : askedAt;
            inDoubt &= !asking;
            checkAt = Long.MAX_VALUE;
            checkBy(Math.min(now + CHECK_NANOS, askedAt + (inDoubt || wanted ? hurryNanos : routine)));
        }
        if (asking) {
            ask();
        }
    }

    private boolean isWanted() {
        long now = NANOSECONDS.toMillis(scheduler.now());
        return batchers.stream().anyMatch(batcher -> batcher.supervisor.session.wantsTheAuthority(now));
    }
}

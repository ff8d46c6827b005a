package io.github.redislock.internal.transport;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.transport.primary.Authority;
import io.github.redislock.internal.transport.primary.Connector;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Which primary serves each hash slot, and what the authority says of each. It asks whenever there is a reason. */
public abstract class Topology implements CommandBatcher.Router {

    /** Makes the topology of one transport. */
    public interface Factory {

        Topology create(Connector connector, CommandBatcher.Factory batchers);
    }

    private static final long CHECK_NANOS = MILLISECONDS.toNanos(100);

    protected final Scheduler scheduler;
    protected final List<CommandBatcher> batchers = new CopyOnWriteArrayList<>();

    private final CommandBatcher.Factory factory;
    private final Authority authority;
    private final long routineNanos;
    private final AtomicLong askedAt = new AtomicLong(Long.MIN_VALUE / 2);
    private volatile boolean inDoubt;
    private volatile boolean closed;

    protected Topology(Scheduler scheduler, CommandBatcher.Factory factory, Authority authority, long routineNanos) {
        this.scheduler = scheduler;
        this.factory = factory;
        this.authority = authority;
        this.routineNanos = routineNanos;
    }

    /** Makes the first batchers. The future completes when that has been tried, well or badly. */
    protected abstract CompletableFuture<Void> discover();

    /**
     * Starts asking the authority, without blocking.
     *
     * @param thoroughly whether its verdict is needed, as opposed to a routine check for changes
     */
    protected abstract void ask(boolean thoroughly);

    /** Returns null while it is not known which primary has the slot. */
    protected abstract @Nullable CommandBatcher batcherFor(int slot);

    @Override
    public void doubt() {
        inDoubt = true;
    }

    @Override
    public final void askSoon() {
        inDoubt = true;
        askIfRested(true, CHECK_NANOS / 4);
    }

    protected void close() {
        closed = true;
        batchers.forEach(CommandBatcher::close);
    }

    protected final boolean isClosed() {
        return closed;
    }

    protected final CommandBatcher addBatcher() {
        CommandBatcher batcher = factory.create(this, authority);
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
            long now = NANOSECONDS.toMillis(scheduler.now());
            boolean wanted =
                    inDoubt || batchers.stream().anyMatch(batcher -> batcher.supervisor.trust.wantsTheAuthority(now));
            askIfRested(wanted, wanted ? CHECK_NANOS / 4 : routineNanos);
        }
    }

    private void askIfRested(boolean thoroughly, long restNanos) {
        long last = askedAt.get();
        long now = scheduler.now();
        if (!closed && now - last >= restNanos && askedAt.compareAndSet(last, now)) {
            inDoubt &= !thoroughly;
            ask(thoroughly);
        }
    }
}

package io.github.redislock.internal.transport;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;

/** Which primary serves each hash slot, and what the authority says of each. It asks whenever there is a reason. */
abstract class Topology {

    private static final long CHECK_NANOS = MILLISECONDS.toNanos(100);

    final Environment environment;
    final Authority authority;
    final List<CommandBatcher> batchers = new CopyOnWriteArrayList<>();

    private final Runnable onConnected;
    private final long routineNanos;
    private final AtomicLong askedAt = new AtomicLong(Long.MIN_VALUE / 2);
    private volatile boolean inDoubt;
    private volatile boolean closed;

    Topology(Environment environment, Authority authority, Runnable onConnected, long routineNanos) {
        this.environment = environment;
        this.authority = authority;
        this.onConnected = onConnected;
        this.routineNanos = routineNanos;
    }

    static Topology of(Environment environment, Runnable onConnected) {
        RedisConfiguration configuration = environment.driver.configuration();
        if (configuration instanceof RedisClusterConfiguration cluster) {
            return new ClusterTopology(environment, onConnected, cluster);
        } else if (configuration instanceof RedisSentinelConfiguration sentinel) {
            return new SentinelTopology(environment, onConnected, sentinel);
        }
        return new FixedTopology(environment, onConnected);
    }

    /** Makes the first shards. The future completes when that has been tried, well or badly. */
    abstract CompletableFuture<Void> discover();

    /**
     * Starts asking the authority, without blocking.
     *
     * @param thoroughly whether its verdict is needed, as opposed to a routine check for changes
     */
    abstract void ask(boolean thoroughly);

    abstract void submit(Operation operation);

    /** Starts connecting. The future completes when the first attempts have ended, well or badly. */
    final CompletableFuture<Void> connect() {
        askedAt.set(environment.now());
        environment.after(CHECK_NANOS, this::check);
        return discover()
                .thenCompose(done -> CompletableFuture.allOf(batchers.stream()
                        .map(batcher -> batcher.supervisor.tried)
                        .toArray(CompletableFuture<?>[]::new)));
    }

    /** Gives an operation its deadline, and submits it. */
    final void start(Operation operation) {
        operation.deadline = operation.patient ? operation.lapsesAt : environment.now() + environment.answerNanos;
        submit(operation);
    }

    /** Something went wrong that a change of primary would explain. */
    void doubt() {
        inDoubt = true;
    }

    /** A call is waiting for the authority's verdict. */
    final void askSoon() {
        inDoubt = true;
        askIfRested(true, CHECK_NANOS / 4);
    }

    void close() {
        closed = true;
        batchers.forEach(CommandBatcher::close);
    }

    final boolean isClosed() {
        return closed;
    }

    final void connected() {
        onConnected.run();
    }

    final CommandBatcher addBatcher() {
        CommandBatcher batcher = new CommandBatcher(environment, this);
        batchers.add(batcher);
        return batcher;
    }

    private void check() {
        if (!closed) {
            environment.after(CHECK_NANOS, this::check);
            long now = NANOSECONDS.toMillis(environment.now());
            boolean wanted =
                    inDoubt || batchers.stream().anyMatch(batcher -> batcher.supervisor.trust.wantsTheAuthority(now));
            askIfRested(wanted, wanted ? CHECK_NANOS / 4 : routineNanos);
        }
    }

    private void askIfRested(boolean thoroughly, long restNanos) {
        long last = askedAt.get();
        long now = environment.now();
        if (!closed && now - last >= restNanos && askedAt.compareAndSet(last, now)) {
            inDoubt &= !thoroughly;
            ask(thoroughly);
        }
    }
}

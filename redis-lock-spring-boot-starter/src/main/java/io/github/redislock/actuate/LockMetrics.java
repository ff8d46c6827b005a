package io.github.redislock.actuate;

import static java.util.Objects.requireNonNull;

import io.github.redislock.JobRun;
import io.github.redislock.LockAdmin;
import io.github.redislock.LockListener;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import lombok.AccessLevel;
import lombok.RequiredArgsConstructor;

/** The {@code redis.lock.*} meters, tagged by a lock's name and never by its key. */
@RequiredArgsConstructor(access = AccessLevel.PRIVATE)
public final class LockMetrics implements LockListener {

    /** There may be a job for each tenant. Those beyond this many series share one name. */
    private static final int MAX_JOB_SERIES = 200;

    private final MeterRegistry registry;
    private final AtomicInteger begunMinusEnded = new AtomicInteger();

    /** When each job last ended here in each way, in epoch seconds. */
    private final Map<Tags, AtomicLong> jobEnds = new ConcurrentHashMap<>();

    public static void bind(List<LockAdmin> locks, MeterRegistry registry) {
        Gauge.builder(
                        "redis.lock.holders",
                        () -> locks.stream().mapToInt(LockAdmin::holders).sum())
                .register(registry);
        Gauge.builder(
                        "redis.lock.waiters",
                        () -> locks.stream().mapToInt(LockAdmin::waiters).sum())
                .register(registry);
        List<LockMetrics> listeners =
                locks.stream().map(lock -> listenTo(lock, registry)).toList();
        Gauge.builder(
                        "redis.lock.recovering",
                        () -> listeners.stream()
                                .mapToInt(LockMetrics::recovering)
                                .sum())
                .register(registry);
        // Recoveries are rare, and a monitor sees no increase in a series that first appears with a count of one.
        recoveries(registry, true);
        recoveries(registry, false);
    }

    private static LockMetrics listenTo(LockAdmin lock, MeterRegistry registry) {
        LockMetrics listener = new LockMetrics(registry);
        lock.addListener(listener);
        return listener;
    }

    private static Timer recoveries(MeterRegistry registry, boolean allAnswered) {
        return registry.timer("redis.lock.recovery", "all.answered", String.valueOf(allAnswered));
    }

    /** Events come on a pool, so an end may overtake its beginning. */
    private int recovering() {
        return Math.max(0, begunMinusEnded.get());
    }

    @Override
    public Consumer<Outcome> waitStarted(String name) {
        Timer.Sample wait = Timer.start(registry);
        return outcome -> wait.stop(registry.timer(
                "redis.lock.wait", "name", name, "outcome", outcome.name().toLowerCase(Locale.ROOT)));
    }

    @Override
    public void released(String name, Duration heldFor) {
        registry.timer("redis.lock.hold", "name", name).record(heldFor);
    }

    @Override
    public void lost(String name) {
        registry.counter("redis.lock.losses", "name", name).increment();
    }

    @Override
    public void renewalFailed(String name) {
        registry.counter("redis.lock.renewal.failures", "name", name).increment();
    }

    @Override
    public void jobEnded(String job, JobRun run) {
        Tags own = Tags.of("name", job, "outcome", run.outcome().name().toLowerCase(Locale.ROOT));
        Tags tags = jobEnds.size() < MAX_JOB_SERIES || jobEnds.containsKey(own) ? own : own.and("name", "other");
        Instant end = run.ended().orElse(run.began());
        registry.timer("redis.lock.job", tags)
                .record(Duration.between(run.began(), end).abs());
        jobEnds.computeIfAbsent(
                        tags, unused -> requireNonNull(registry.gauge("redis.lock.job.last", tags, new AtomicLong())))
                .set(end.getEpochSecond());
    }

    @Override
    public void recoveryBegan(String cause) {
        begunMinusEnded.incrementAndGet();
    }

    @Override
    public void recoveryEnded(Duration length, List<LockAdmin.Party> absent) {
        begunMinusEnded.decrementAndGet();
        recoveries(registry, absent.isEmpty()).record(length);
    }
}

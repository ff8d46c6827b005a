package io.github.redislock.actuate;

import io.github.redislock.LockAdmin;
import io.github.redislock.LockListener;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import lombok.AccessLevel;
import lombok.RequiredArgsConstructor;

/** The {@code redis.lock.*} meters, tagged by a lock's name and never by its key. */
@RequiredArgsConstructor(access = AccessLevel.PRIVATE)
public final class LockMetrics implements LockListener {

    private final MeterRegistry registry;
    private final AtomicInteger begunMinusEnded = new AtomicInteger();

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
    public void recoveryBegan(String cause) {
        begunMinusEnded.incrementAndGet();
    }

    @Override
    public void recoveryEnded(Duration length, List<LockAdmin.Party> absent) {
        begunMinusEnded.decrementAndGet();
        recoveries(registry, absent.isEmpty()).record(length);
    }
}

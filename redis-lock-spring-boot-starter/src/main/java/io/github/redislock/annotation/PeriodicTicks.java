package io.github.redislock.annotation;

import io.github.redislock.Limits;
import io.github.redislock.LockException;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.RedisLock;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;

/**
 * Instances with a fixed rate or delay are out of step, so a tick is due once the last run's mark, which lasts for one period,
 * has expired. A call that comes too early is made again at that time, in case no other instance is there then. The
 * instance that made the mark may replace it a little early, or its own jitter would put off every run.
 */
@Slf4j
final class PeriodicTicks implements Ticks {

    enum Kind {
        RATE,
        /** The period counts from the end of a run. */
        DELAY,
        /** Each instance makes one call, after its start. Those within one period count as the same tick. */
        ONCE
    }

    private record Mark(String id, long madeAt) {}

    /** A mark must outlast the round trip that makes it. The instance that made it need not wait for that long. */
    private static final long SHORTEST_MILLIS = 100;

    private final Kind kind;
    private final Duration period;
    private final long ownNanos;
    private final String suffix;
    private volatile @Nullable Mark own;

    PeriodicTicks(Kind kind, Duration period, String suffix) {
        this.kind = kind;
        this.period =
                Duration.ofMillis(Math.max(SHORTEST_MILLIS, Math.min(period.toMillis(), Limits.MAX_PERIOD.toMillis())));
        this.ownNanos = Limits.nanos("period", period) / 5 * 4;
        this.suffix = suffix;
    }

    @Override
    public boolean runIfDue(Arrival arrival) {
        RedisLock lock = arrival.lock();
        String key = arrival.name() + suffix;
        String id = UUID.randomUUID().toString();
        Optional<Duration> left = ownMarkIfNearlyOver() != null ? Optional.empty() : timeLeft(lock, key);
        if (left.isEmpty()
                && arrival.run(arrival.newTick(), period, () -> claim(lock, key, id), () -> ended(lock, key, id))) {
            return true;
        } else if (kind != Kind.ONCE) {
            left.or(() -> timeLeft(lock, key)).ifPresent(arrival.comeBackAfter());
        }
        return false;
    }

    /** Returns nothing if there is no mark, or Redis cannot say. One from a longer period is cut down to this. */
    private Optional<Duration> timeLeft(RedisLock lock, String key) {
        try {
            Optional<Duration> left = lock.admin().describe(key).map(mark -> Duration.ofMillis(mark.millisLeft() - 1));
            if (left.filter(time -> time.compareTo(period) > 0).isEmpty()) {
                return left.map(time -> time.plusMillis(1));
            }
            lock.holderOf(key).ifPresent(id -> lock.extendLock(key, id, period.toMillis()));
            return Optional.of(period);
        } catch (LockUnavailableException triedAgainByTheJob) {
            return Optional.empty();
        }
    }

    private @Nullable Mark ownMarkIfNearlyOver() {
        Mark mark = own;
        long age = mark == null ? -1 : System.nanoTime() - mark.madeAt();
        return age >= ownNanos && age < period.toNanos() / 5 * 6 ? mark : null;
    }

    private boolean claim(RedisLock lock, String key, String id) {
        Optional.ofNullable(ownMarkIfNearlyOver()).ifPresent(old -> lock.releaseLock(key, old.id()));
        return mark(lock, key, id);
    }

    /** It must not throw, since the run's work may have been committed. */
    private void ended(RedisLock lock, String key, String id) {
        try {
            if (kind == Kind.DELAY) {
                mark(lock, key, id);
            }
        } catch (LockException e) {
            log.warn("The next run of '{}' may come before its delay has passed", key, e);
        }
    }

    private boolean mark(RedisLock lock, String key, String id) {
        long now = System.nanoTime();

        long millis = period.toMillis();
        boolean marked = lock.tryLock(key, id, millis) || lock.extendLock(key, id, millis);
        if (marked) {
            own = new Mark(id, now);
        }
        return marked;
    }
}

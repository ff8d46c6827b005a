package io.github.redislock.annotation;

import io.github.redislock.LockException;
import io.github.redislock.RedisLock;
import java.time.Duration;
import java.util.UUID;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;

/**
 * Instances with a fixed rate or delay are out of step, so a run's mark simply lasts for one period, by Redis's clock.
 * The instance that made it may replace it a little early, or its own jitter would make it miss every other run.
 */
@Slf4j
@RequiredArgsConstructor
final class PeriodicTicks implements Ticks, Ticks.Tick {

    private final Duration period;

    /** Whether the period is a delay, which counts from the end of a run. */
    private final boolean fromEnd;

    private volatile String mark = "";
    private volatile long markedAt;

    @Override
    public Tick now() {
        return this;
    }

    @Override
    public boolean claim(RedisLock lock, String key) {
        if (System.nanoTime() - markedAt >= period.toNanos() / 5 * 4) {
            unmark(lock, key);
        }
        return mark(lock, key);
    }

    /** It must not throw, since the run's work may have been committed. */
    @Override
    public void ended(RedisLock lock, String key) {
        try {
            if (fromEnd) {
                unmark(lock, key);
                mark(lock, key);
            }
        } catch (LockException e) {
            log.warn("The next run of '{}' may come before its delay has passed", key, e);
        }
    }

    private boolean mark(RedisLock lock, String key) {
        String id = UUID.randomUUID().toString();
        long now = System.nanoTime();
        boolean marked = lock.tryLock(key + ":tick", id, period.toMillis());
        if (marked) {
            mark = id;
            markedAt = now;
        }
        return marked;
    }

    private void unmark(RedisLock lock, String key) {
        if (!mark.isEmpty()) {
            lock.releaseLock(key + ":tick", mark);
            mark = "";
        }
    }
}

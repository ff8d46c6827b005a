package io.github.redislock.annotation;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.redislock.Limits;
import io.github.redislock.LockAdmin;
import io.github.redislock.LockException;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.RedisLock;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;

/**
 * Instances with a fixed rate or delay are out of step, so a tick is due once the last run's mark is one period old. A mark's
 * id says how long it lasts, so Redis's clock tells its age. A call that comes too early is made again when the tick is due,
 * in case no other instance is there then.
 */
@Slf4j
@RequiredArgsConstructor
final class PeriodicTicks implements Ticks {

    enum Kind {
        RATE,
        /** The period counts from the end of a run. */
        DELAY,
        /** Each instance makes one call, after its start. Those within one period count as the same tick. */
        ONCE
    }

    /** @param millisToGo until the next tick is due */
    private record Mark(String id, long millisToGo) {}

    private static final Pattern LIFE = Pattern.compile("(\\d{1,12}) ms ");

    /** A mark must outlast the round trip that makes it. */
    private static final long SHORTEST_LIFE_MILLIS = 100;

    /** An instance may be this early for the tick after its own, or its scheduler's jitter would put off every run. */
    private static final long JITTER_MILLIS = 250;

    private final Kind kind;
    private final Duration period;
    private final String suffix;
    private volatile String own = "";

    @Override
    public boolean runIfDue(Arrival arrival) {
        RedisLock lock = arrival.lock();
        String key = arrival.name() + suffix;
        String id = lifeMillis() + " ms " + UUID.randomUUID();
        Optional<Duration> early = timeToGo(lock, key);
        if (early.isEmpty()
                && arrival.run(arrival.newTick(), period, () -> claim(lock, key, id), () -> ended(lock, key, id))) {
            return true;
        } else if (kind != Kind.ONCE) {
            early.or(() -> timeToGo(lock, key)).ifPresent(arrival.comeBackAfter());
        }
        return false;
    }

    /** Returns nothing if a tick is due, or Redis cannot say. */
    private Optional<Duration> timeToGo(RedisLock lock, String key) {
        try {
            return read(lock, key)
                    .map(Mark::millisToGo)
                    .filter(millis -> millis > 0)
                    .map(Duration::ofMillis);
        } catch (LockUnavailableException triedAgainByTheJob) {
            return Optional.empty();
        }
    }

    private Optional<Mark> read(RedisLock lock, String key) {
        return lock.holderOf(key).map(id -> {
            long left = lock.admin()
                    .describe(key)
                    .map(LockAdmin.HeldLock::millisLeft)
                    .orElse(0L);
            Matcher life = LIFE.matcher(id);
            if (!life.lookingAt()) { // It is 0.2.0's. Its age is not known, so at most it counts from now.
                boolean cut = left > lifeMillis() + 1 && lock.extendLock(key, id, lifeMillis());
                return new Mark(id, cut ? lifeMillis() : left);
            }
            long age = Long.parseLong(life.group(1)) - left;
            return new Mark(
                    id, periodMillis() - age - (id.equals(own) ? Math.min(JITTER_MILLIS, periodMillis() / 5) : 0));
        });
    }

    private boolean claim(RedisLock lock, String key, String id) {
        read(lock, key).filter(last -> last.millisToGo() <= 0).ifPresent(last -> lock.releaseLock(key, last.id()));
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
        boolean marked = Ticks.mark(lock, key, id, lifeMillis());
        own = marked ? id : own;
        return marked;
    }

    private long periodMillis() {
        return NANOSECONDS.toMillis(Limits.nanos("period", period));
    }

    private long lifeMillis() {
        return Math.max(SHORTEST_LIFE_MILLIS, periodMillis());
    }
}

package io.github.redislock.annotation;

import io.github.redislock.Job;
import io.github.redislock.LockBusyException;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.Lockable;
import io.github.redislock.RedisLock;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * One call of a {@code oncePerTick} method.
 *
 * @param name of its job
 * @param comeBackAfter has the scheduler make one more call, after that long
 */
record Arrival(
        RedisLock lock,
        String name,
        Lockable lockable,
        Duration maxWait,
        Runnable body,
        Consumer<LockBusyException> ifSkipped,
        Consumer<Duration> comeBackAfter) {

    /**
     * Returns whether the method ran.
     *
     * @param untilTheNext how long it is until the next tick, which ends the attempts at this one
     */
    boolean run(Instant tick, Duration untilTheNext, BooleanSupplier condition, Runnable afterwards) {
        Duration patience = Collections.min(List.of(untilTheNext, Job.PATIENCE));
        return lock.job(name)
                .on(new Job.Terms(lockable, maxWait, patience, condition, ifSkipped))
                .runOnce(tick, lease -> {
                    try {
                        body.run();
                    } finally {
                        afterwards.run();
                    }
                });
    }

    /** Returns the time, as a tick that is after the last even if this instance's clock is behind. */
    Instant newTick() {
        Instant now = Instant.now();
        try {
            return lock.job(name)
                    .lastRun()
                    .map(last -> last.tick().plusMillis(1))
                    .filter(now::isBefore)
                    .orElse(now);
        } catch (LockUnavailableException triedAgainByTheJob) {
            return now;
        }
    }
}

package io.github.redislock.adapter;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.redislock.Limits;
import io.github.redislock.LockException;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.RedisLock;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;
import net.javacrumbs.shedlock.core.ClockProvider;
import net.javacrumbs.shedlock.core.ExtensibleLockProvider;
import net.javacrumbs.shedlock.core.LockConfiguration;
import net.javacrumbs.shedlock.core.LockProvider;
import net.javacrumbs.shedlock.core.SimpleLock;
import org.jspecify.annotations.Nullable;

/**
 * ShedLock's {@link LockProvider}, for {@code @SchedulerLock} methods. A lock's name is its key. It is taken with
 * {@link RedisLock#tryLock}, so it is not renewed and ends after {@code lockAtMostFor}, unless {@code LockExtender} or
 * {@code KeepAliveLockProvider} extends it.
 *
 * <p>Any thread may unlock or extend a lock, once: a second call throws {@link IllegalStateException}. An extension that
 * fails does not count. One that finds Redis unavailable is tried for up to 15 s. Unlocking logs an expired lock or a Redis failure, so that the task's own outcome is not hidden.
 */
@Slf4j
public final class ShedLockProvider implements ExtensibleLockProvider {

    /** Longer than a recovery that runs in full. */
    private static final long PATIENCE_NANOS = SECONDS.toNanos(15);

    private final RedisLock lock;
    private final @Nullable LockProvider old;

    /**
     * Makes a provider that keeps its locks in {@code lock}.
     *
     * @throws IllegalArgumentException if it is null
     */
    public ShedLockProvider(RedisLock lock) {
        this.lock = Limits.present("lock", lock);
        this.old = null;
    }

    /**
     * Makes a provider for a rolling deploy. A task runs only if it also gets the lock from {@code old}, so it excludes
     * instances that use either. The two must not store their locks under the same Redis keys.
     *
     * @throws IllegalArgumentException if either is null
     */
    public ShedLockProvider(RedisLock lock, LockProvider old) {
        this.lock = Limits.present("lock", lock);
        this.old = Limits.present("old", old);
    }

    /**
     * Makes one attempt to take the lock.
     *
     * @return empty if the lock is held, or if {@code lockAtMostFor} is zero or has passed, which is logged
     * @throws IllegalArgumentException if the name is blank or over 4 KiB
     * @throws LockUnavailableException if Redis did not answer or refused
     * @throws LockException if the key holds something that is not a lock
     */
    @Override
    public Optional<SimpleLock> lock(LockConfiguration terms) {
        String name = Limits.present("terms", terms).getName();
        String id = UUID.randomUUID().toString();
        long millis = millisToHold(terms);
        if (millis == 0 || !lock.tryLock(name, id, millis)) {
            return Optional.empty();
        } else if (old == null) {
            return Optional.of(new Held(terms, id, null));
        }
        Optional<SimpleLock> both = Optional.empty();
        try {
            both = old.lock(terms).map(oldLock -> new Held(terms, id, oldLock));
            return both;
        } finally {
            if (both.isEmpty()) {
                releaseAfter(0, name, id);
            }
        }
    }

    private void releaseAfter(long millis, String name, String id) {
        try {
            if (!(millis > 0 ? lock.extendLock(name, id, millis) : lock.releaseLock(name, id))) {
                log.warn("Lock '{}' ended before its task did, so another run may have overlapped this one", name);
            }
        } catch (LockException e) {
            log.warn("Lock '{}' may stay taken until its lockAtMostFor has passed: {}", name, e.getMessage());
        }
    }

    private static long millisToHold(LockConfiguration terms) {
        long millis = millisUntil(terms.getLockAtMostUntil());
        if (millis == 0) {
            log.warn(
                    "Lock '{}' is refused, because its lockAtMostFor of {} has already passed",
                    terms.getName(),
                    terms.getLockAtMostFor());
        }
        return millis;
    }

    /** ShedLock works its instants out on its own clock, which an application may have replaced. */
    private static long millisUntil(Instant end) {
        Duration left = Duration.between(ClockProvider.now(), end);
        return left.isNegative()
                ? 0
                : Duration.ofNanos(Limits.nanos("left", left)).toMillis();
    }

    /**
     * Not an {@code AbstractSimpleLock}, which is spent by a failed extension. ShedLock unlocks after one all the same, and
     * the exception from that would hide the task's own.
     */
    @RequiredArgsConstructor
    private final class Held implements SimpleLock {

        private final LockConfiguration terms;
        private final String id;
        private final @Nullable SimpleLock oldLock;
        private final AtomicBoolean spent = new AtomicBoolean();
        private volatile boolean oldExpired;

        @Override
        public void unlock() {
            spend();
            try {
                if (oldLock != null && !oldExpired) {
                    oldLock.unlock();
                }
            } finally {
                releaseAfter(millisUntil(terms.getLockAtLeastUntil()), terms.getName(), id);
            }
        }

        @Override
        public Optional<SimpleLock> extend(Duration lockAtMostFor, Duration lockAtLeastFor) {
            spend();
            Optional<SimpleLock> extended = Optional.empty();
            try {
                extended = extendTo(
                        new LockConfiguration(ClockProvider.now(), terms.getName(), lockAtMostFor, lockAtLeastFor));
                return extended;
            } finally {
                spent.set(extended.isPresent());
            }
        }

        private Optional<SimpleLock> extendTo(LockConfiguration next) {
            long millis = millisToHold(next);
            if (oldExpired || millis == 0 || !extendThroughAnOutage(next)) {
                return Optional.empty();
            } else if (oldLock == null) {
                return Optional.of(new Held(next, id, null));
            }
            Optional<SimpleLock> extended = oldLock.extend(next.getLockAtMostFor(), next.getLockAtLeastFor());
            oldExpired = extended.isEmpty();
            return extended.map(nextOld -> new Held(next, id, nextOld));
        }

        /** {@code KeepAliveLockProvider} never tries again after an exception, and the lock would expire under its task. */
        private boolean extendThroughAnOutage(LockConfiguration next) {
            long giveUpAt = System.nanoTime()
                    + Math.min(PATIENCE_NANOS, MILLISECONDS.toNanos(millisUntil(terms.getLockAtMostUntil())));
            while (true) {
                try {
                    long millis = millisUntil(next.getLockAtMostUntil());
                    return millis > 0 && lock.extendLock(next.getName(), id, millis);
                } catch (LockUnavailableException e) {
                    if (System.nanoTime() - giveUpAt >= 0
                            || Thread.currentThread().isInterrupted()) {
                        log.warn(
                                "Lock '{}' could not be extended, and may end before its task does: {}",
                                next.getName(),
                                e.getMessage());
                        throw e;
                    }
                    LockSupport.parkNanos(MILLISECONDS.toNanos(100));
                }
            }
        }

        private void spend() {
            if (spent.getAndSet(true)) {
                throw new IllegalStateException("Lock '" + terms.getName() + "' has already been unlocked or extended");
            }
        }
    }
}

package io.github.redislock.internal.recipe;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.github.redislock.Leadership;
import io.github.redislock.Lease;
import io.github.redislock.LockAdmin;
import io.github.redislock.LockBusyException;
import io.github.redislock.LockLostException;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.Lockable;
import io.github.redislock.LockedAction;
import io.github.redislock.RedisLock;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;

/** Leadership as a loop on one thread: wait for the mutex, run the work under it, pause, and wait again. */
@Slf4j
final class Candidacy extends Campaign implements Leadership {

    private static final Duration WAIT = Duration.ofHours(1);

    private final RedisLock lock;
    private final String key;
    private final LockedAction<?> work;

    @GuardedBy("this")
    private @Nullable Term term;

    Candidacy(
            RedisLock lock,
            String key,
            LockedAction<?> work,
            BiFunction<String, Runnable, Thread> threads,
            Consumer<Campaign> onClose) {
        super("redis-lock-leader-" + key, threads, onClose);
        this.lock = lock;
        this.key = key;
        this.work = work;
    }

    @Override
    public boolean isLeader() {
        Lease lease;
        synchronized (this) {
            lease = term;
        }
        return lease != null && lease.isHeld();
    }

    @Override
    public Optional<LockAdmin.Party> leader() {
        return lock.admin()
                .describe(key)
                .flatMap(held -> held.holders().stream().findFirst());
    }

    @Override
    synchronized List<Thread> endTerms() {
        Optional.ofNullable(term).ifPresent(Term::end);
        term = null;
        return List.of();
    }

    @Override
    void keepStanding() {
        Lockable leadership = Term.forALeader(lock.mutex(key));
        while (isStanding()) {
            AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();
            try {
                leadership.run(WAIT, lease -> failure.set(serve(lease)));
            } catch (LockBusyException | LockLostException | LockUnavailableException ordinary) {
                log.debug("Not the leader of '{}'", key, ordinary);
            } catch (Throwable other) { // An Error too, or this process would silently never lead again.
                failure.set(other);
            }
            if (failure.get() != null && isStanding()) {
                log.error("Leading '{}' failed. This process will stand again", key, failure.get());
            }
            Term.rest(!isStanding() ? 0 : failure.get() == null ? Term.PAUSE_MILLIS : Term.PAUSE_AFTER_FAILURE_MILLIS);
        }
    }

    private @Nullable Throwable serve(Lease lease) {
        Term ours = new Term(lease, threads);
        synchronized (this) {
            if (!isStanding()) {
                return null;
            }
            term = ours;
        }
        Thread leader = Thread.currentThread();
        lease.onLost(() -> depose(ours, leader));
        try {
            return ours.serve(work);
        } finally {
            synchronized (this) {
                term = term == ours ? null : term;
            }
        }
    }

    private synchronized void depose(Term lost, Thread leader) {
        lost.end();
        if (term == lost) {
            leader.interrupt();
        }
    }
}

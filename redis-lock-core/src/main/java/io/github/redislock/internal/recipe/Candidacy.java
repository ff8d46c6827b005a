package io.github.redislock.internal.recipe;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.github.redislock.Leadership;
import io.github.redislock.Lease;
import io.github.redislock.Limits;
import io.github.redislock.LockAdmin;
import io.github.redislock.LockBusyException;
import io.github.redislock.LockLostException;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.Lockable;
import io.github.redislock.LockedAction;
import io.github.redislock.RedisLock;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;

/** Leadership as a loop on one thread: wait for the mutex, run the work under it, pause, and wait again. */
@Slf4j
@RequiredArgsConstructor
final class Candidacy implements Leadership {

    private static final Duration WAIT = Duration.ofHours(1);

    /** Work that ends at once would otherwise spin on Redis. */
    private static final long PAUSE_MILLIS = 100;

    private static final long PAUSE_AFTER_FAILURE_MILLIS = 1000;

    private final RedisLock lock;
    private final String key;
    private final LockedAction<?> work;
    private final BiFunction<String, Runnable, Thread> threads;
    private final Consumer<Candidacy> onClose;

    /** The thread that stands now. One that finds another here, or none, has been withdrawn. */
    @GuardedBy("this")
    private @Nullable Thread standing;

    @GuardedBy("this")
    private @Nullable Term term;

    @GuardedBy("this")
    private boolean closed;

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
    public void close() {
        synchronized (this) {
            closed = true;
        }
        onClose.accept(this);
        Candidacies.awaitEnd(withdraw().stream().toList());
    }

    synchronized void stand() {
        if (standing == null && !closed) {
            Thread thread = threads.apply("redis-lock-leader-" + key, this::keepStanding);
            standing = thread;
            thread.start();
        }
    }

    /** Returns the thread that must now end. */
    synchronized Optional<Thread> withdraw() {
        Optional<Thread> thread = Optional.ofNullable(standing);
        standing = null;
        Optional.ofNullable(term).ifPresent(Term::withdraw);
        term = null;
        thread.ifPresent(Thread::interrupt);
        return thread;
    }

    private void keepStanding() {
        Lockable leadership = lock.mutex(key).holdingAtMost(Limits.MAX_PERIOD).named("leader");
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
            rest(failure.get() == null ? PAUSE_MILLIS : PAUSE_AFTER_FAILURE_MILLIS);
        }
    }

    /** Returns what the work failed with, unless that only says that its term is over. */
    private @Nullable Throwable serve(Lease lease) {
        Term ours =
                new Term(lease, task -> threads.apply("redis-lock-loss", task).start());
        synchronized (this) {
            if (!isStanding()) {
                return null;
            }
            term = ours;
        }
        lease.onLost(() -> depose(ours));
        try {
            work.run(ours);
            return null;
        } catch (Throwable failure) {
            return failure instanceof InterruptedException || (failure instanceof LockLostException && !ours.isHeld())
                    ? null
                    : failure;
        } finally {
            synchronized (this) {
                term = term == ours ? null : term;
            }
        }
    }

    private synchronized void depose(Term lost) {
        if (term == lost && standing != null) {
            standing.interrupt();
        }
    }

    private synchronized boolean isStanding() {
        return standing == Thread.currentThread();
    }

    /** Also clears an interrupt that was meant for the last term. */
    private void rest(long millis) {
        try {
            Thread.sleep(isStanding() ? millis : 0);
        } catch (InterruptedException deposedOrWithdrawn) {
            log.trace("The pause after leading '{}' was cut short", key);
        }
    }
}

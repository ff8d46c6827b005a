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
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;

/** Leadership as a loop on one thread: wait for the mutex, run the work under it, pause, and wait again. */
@Slf4j
@RequiredArgsConstructor
final class Candidacy implements Leadership, Stoppable {

    private static final Duration WAIT = Duration.ofHours(1);

    private final RedisLock lock;
    private final String key;
    private final LockedAction<?> work;
    private final BiFunction<String, Runnable, Thread> threads;
    private final Consumer<Stoppable> onClose;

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
        Candidacies.awaitEnd(withdraw());
    }

    @Override
    public synchronized void stand() {
        if (standing == null && !closed) {
            Thread thread = threads.apply("redis-lock-leader-" + key, this::keepStanding);
            standing = thread;
            thread.start();
        }
    }

    @Override
    public synchronized List<Thread> withdraw() {
        Optional<Thread> thread = Optional.ofNullable(standing);
        standing = null;
        Optional.ofNullable(term).ifPresent(Term::withdraw);
        term = null;
        thread.ifPresent(Thread::interrupt);
        return thread.stream().toList();
    }

    private void keepStanding() {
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
        lease.onLost(() -> depose(ours));
        try {
            return ours.serve(work);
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
}

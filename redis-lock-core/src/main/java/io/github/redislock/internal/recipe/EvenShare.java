package io.github.redislock.internal.recipe;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.github.redislock.LockBusyException;
import io.github.redislock.LockHandle;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.LockedAction;
import io.github.redislock.RedisLock;
import io.github.redislock.SharedLeadership;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;

/**
 * Keeps this process at its share of a group's keys: it stops workers while it has too many, and takes free keys while it
 * has too few. Each key's mutex keeps it to one worker, whatever the members believe their shares to be.
 */
@Slf4j
@RequiredArgsConstructor
final class EvenShare implements SharedLeadership, Stoppable {

    private static final Duration ROUND = Duration.ofMillis(250);

    /** While none of the keys that it lacks comes free, it looks for them only in one of this many rounds. */
    private static final int MOST_IDLE_ROUNDS = 4;

    /** It tries this many more at once than it needs. Those that it wins and does not need, others may miss. */
    private static final int SPARE_TRIES = 32;

    private final RedisLock lock;
    private final String group;
    private final List<String> keys;
    private final LockedAction<?> work;
    private final BiFunction<String, Runnable, Thread> threads;
    private final Consumer<Stoppable> onClose;

    /** A worker stays here until its work has ended, even if it has lost its key. */
    private final Map<String, KeyWorker> workers = new ConcurrentHashMap<>();

    @GuardedBy("this")
    private @Nullable Thread standing;

    @GuardedBy("this")
    private boolean closed;

    @Override
    public Set<String> keys() {
        return workers.entrySet().stream()
                .filter(worker -> worker.getValue().isLeading())
                .map(Map.Entry::getKey)
                .collect(Collectors.toUnmodifiableSet());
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
            Thread thread = threads.apply("redis-lock-group-" + group, this::keepBalancing);
            standing = thread;
            thread.start();
        }
    }

    @Override
    public synchronized List<Thread> withdraw() {
        List<Thread> ending = new ArrayList<>();
        for (KeyWorker worker : workers.values()) {
            worker.stop();
            ending.add(worker.thread);
        }
        if (standing != null) {
            standing.interrupt();
            ending.add(standing);
        }
        standing = null;
        return ending;
    }

    private void keepBalancing() {
        try (Membership membership = new Membership(lock, group)) {
            for (int share = -1, fruitless = 0; isStanding(); ) {
                try {
                    int next = membership.shareOf(keys.size());
                    fruitless = next == share ? fruitless + 1 : 0;
                    share = next;
                    if ((fruitless < 3 * MOST_IDLE_ROUNDS || fruitless % MOST_IDLE_ROUNDS == 0) && balance(share)) {
                        fruitless = 0;
                    }
                    membership.awaitChange(ROUND);
                } catch (InterruptedException | LockBusyException | LockUnavailableException ordinary) {
                    log.debug("Could not balance the group '{}'", group, ordinary);
                    Term.rest(isStanding() ? ROUND.toMillis() : 0);
                } catch (Throwable failure) { // An Error too, or this process would silently stop taking its share.
                    log.error("Balancing the group '{}' failed. This process will try again", group, failure);
                    Term.rest(Term.PAUSE_AFTER_FAILURE_MILLIS);
                }
            }
        }
    }

    /** Returns whether it has taken any key. */
    private boolean balance(int share) {
        List<KeyWorker> leading =
                workers.values().stream().filter(KeyWorker::isLeading).toList();
        leading.stream().skip(share).forEach(KeyWorker::stop);
        int lacking = share - leading.size();
        if (lacking <= 0) {
            return false;
        }
        List<String> others = new ArrayList<>(keys);
        others.removeIf(workers::containsKey);
        Collections.shuffle(others); // So that members do not all try the same first.
        int taken = 0;
        for (int from = 0; from < others.size() && taken < lacking && isStanding(); ) {
            int to = Math.min(others.size(), from + lacking - taken + SPARE_TRIES);
            for (LockHandle handle : tryAll(others.subList(from, to))) {
                if (taken < lacking && start(handle)) {
                    taken++;
                } else {
                    Membership.drop(handle);
                }
            }
            from = to;
        }
        return taken > 0;
    }

    private List<LockHandle> tryAll(List<String> some) {
        List<CompletableFuture<Optional<LockHandle>>> attempts = some.stream()
                .map(key -> Term.forALeader(lock.mutex(key))
                        .acquireAsync(Duration.ZERO)
                        .handle((handle, failure) -> Optional.ofNullable(handle)))
                .toList();
        return attempts.stream().flatMap(attempt -> attempt.join().stream()).toList();
    }

    private synchronized boolean start(LockHandle handle) {
        if (!isStanding()) {
            return false;
        }
        KeyWorker worker = new KeyWorker(handle, work, threads, () -> workers.remove(handle.key()));
        workers.put(handle.key(), worker);
        worker.thread.start();
        return true;
    }

    private synchronized boolean isStanding() {
        return standing == Thread.currentThread();
    }
}

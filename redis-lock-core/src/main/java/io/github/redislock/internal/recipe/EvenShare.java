package io.github.redislock.internal.recipe;

import io.github.redislock.LockBusyException;
import io.github.redislock.LockHandle;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.LockedAction;
import io.github.redislock.RedisLock;
import io.github.redislock.SharedLeadership;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;

/**
 * Keeps this process at its share of a group's keys: it stops workers while it has too many, and takes free keys while it
 * has too few. Each key's mutex keeps it to one worker, whatever the members believe their shares to be.
 */
@Slf4j
final class EvenShare extends Campaign implements SharedLeadership {

    private static final Duration ROUND = Duration.ofMillis(250);

    /** While none of the keys that it lacks comes free, it waits one round longer after each this many. */
    private static final int ROUNDS_A_STEP = 12;

    private static final int MOST_IDLE_ROUNDS = 8;

    /** It tries this many more at once than it needs. Those that it wins and does not need, others may miss. */
    private static final int SPARE_TRIES = 32;

    private final RedisLock lock;
    private final String group;
    private final String locksOfTheGroup;
    private final List<String> keys;
    private final LockedAction<?> work;

    /** A worker stays here until its work has ended, even if it has lost its key. */
    private final Map<String, KeyWorker> workers = new ConcurrentHashMap<>();

    /** Those for which an error has been logged, since each is tried again and again. */
    private final Set<String> refusedKeys = new HashSet<>();

    EvenShare(
            RedisLock lock,
            String group,
            List<String> keys,
            LockedAction<?> work,
            BiFunction<String, Runnable, Thread> threads,
            Consumer<Campaign> onClose) {
        super("redis-lock-group-" + group, threads, onClose);
        this.lock = lock;
        this.group = group;
        this.keys = keys;
        this.work = work;
        this.locksOfTheGroup = Membership.locksOf(group, keys);
    }

    @Override
    public Set<String> keys() {
        return workers.entrySet().stream()
                .filter(worker -> worker.getValue().isLeading())
                .map(Map.Entry::getKey)
                .collect(Collectors.toUnmodifiableSet());
    }

    @Override
    List<Thread> endTerms() {
        List<KeyWorker> all = List.copyOf(workers.values());
        all.forEach(KeyWorker::stop);
        return all.stream().map(worker -> worker.thread).toList();
    }

    @Override
    void keepStanding() {
        try (Membership membership = new Membership(lock, locksOfTheGroup)) {
            for (int share = -1, fruitless = 0; isStanding(); ) {
                try {
                    int next = membership.shareOf(keys.size());
                    fruitless = next == share && keys().size() < share ? fruitless + 1 : 0;
                    share = next;
                    if (fruitless % Math.min(MOST_IDLE_ROUNDS, 1 + fruitless / ROUNDS_A_STEP) == 0 && balance(share)) {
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
        Map<String, CompletableFuture<LockHandle>> attempts = new LinkedHashMap<>();
        some.forEach(key -> attempts.put(key, Term.forALeader(lock.mutex(key)).acquireAsync(Duration.ZERO)));
        List<LockHandle> won = new ArrayList<>();
        attempts.forEach((key, attempt) -> {
            try {
                won.add(attempt.join());
            } catch (CompletionException failure) {
                missed(key, failure.getCause());
            }
        });
        return won;
    }

    private void missed(String key, @Nullable Throwable cause) {
        if (cause instanceof LockBusyException || cause instanceof LockUnavailableException) {
            log.trace("Could not take '{}' for the group '{}'", key, group, cause);
        } else if (isStanding() && refusedKeys.add(key)) {
            log.error("Cannot take '{}' for the group '{}'. This process will go on trying", key, group, cause);
        }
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
}

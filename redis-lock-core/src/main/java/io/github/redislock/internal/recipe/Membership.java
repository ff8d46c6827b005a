package io.github.redislock.internal.recipe;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.redislock.Limits;
import io.github.redislock.LockHandle;
import io.github.redislock.Lockable;
import io.github.redislock.RedisLock;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * This process's place in a group. Each member holds one shared lock, so that they can be counted, and the mutex of its
 * rank. It takes the rank before its own as soon as that is free, so the ranks run from zero, the oldest member first.
 * Only one thread uses this.
 */
final class Membership implements AutoCloseable {

    private static final String MEMBERS = "members";
    private static final Duration WAIT = Duration.ofHours(1);

    private final RedisLock lock;

    /** As {@link #locksOf} gives it. */
    private final String group;

    private @Nullable LockHandle presence;
    private @Nullable LockHandle ranked;
    private @Nullable CompletableFuture<LockHandle> promotion;
    private int rank;

    Membership(RedisLock lock, String group) {
        this.lock = lock;
        this.group = group;
    }

    /**
     * Returns the start of the names of a group's locks. Processes with other keys, as in a deploy that adds some, are
     * counted apart. Otherwise their shares would not add up to either list, and some keys would have no worker.
     */
    static String locksOf(String group, List<String> keys) {
        String start = group + ":group:" + Integer.toHexString(keys.hashCode()) + ":";
        Limits.text("group, with the names of its locks after it,", start + MEMBERS);
        return start;
    }

    /** Gives up a handle, whether or not it was lost. */
    static void drop(@Nullable LockHandle handle) {
        if (handle != null) {
            handle.closeAsync();
        }
    }

    /**
     * Joins if need be, and returns how many of the keys are this member's to lead. The oldest members have one more. So a
     * newcomer only takes keys from the others, and one that leaves only gives them its own.
     */
    int shareOf(int keys) throws InterruptedException {
        if (presence == null || !presence.isHeld()) {
            drop(presence);
            presence = Term.forALeader(lock.shared(group + MEMBERS)).acquire(Duration.ofSeconds(1));
        }
        int members = lock.admin()
                .describe(group + MEMBERS)
                .map(held -> held.holders().size())
                .orElse(1);
        if (ranked == null || !ranked.isHeld()) {
            takeTheLastRank(members);
        }
        return keys / members + (rank < keys % members ? 1 : 0);
    }

    /** Waits for a while, or until it has moved up a rank. */
    void awaitChange(Duration longest) throws InterruptedException {
        if (rank == 0 || ranked == null) {
            Thread.sleep(longest.toMillis());
            return;
        }
        promotion = promotion != null ? promotion : mutexOfRank(rank - 1).acquireAsync(WAIT);
        try {
            LockHandle higher = promotion.get(longest.toNanos(), NANOSECONDS);
            drop(ranked);
            ranked = higher;
            promotion = null;
            rank--;
        } catch (TimeoutException unchanged) {
            // The wait goes on.
        } catch (ExecutionException ended) {
            promotion = null;
            Thread.sleep(longest.toMillis());
        }
    }

    @Override
    public void close() {
        giveUpTheRank();
        drop(presence);
    }

    private void takeTheLastRank(int members) {
        giveUpTheRank();
        for (rank = members - 1; (ranked = mutexOfRank(rank).tryAcquire().orElse(null)) == null; ) {
            rank++;
        }
    }

    private void giveUpTheRank() {
        if (promotion != null && !promotion.cancel(false)) {
            promotion.thenAccept(Membership::drop);
        }
        promotion = null;
        drop(ranked);
        ranked = null;
    }

    private Lockable mutexOfRank(int number) {
        return Term.forALeader(lock.mutex(group + number));
    }
}

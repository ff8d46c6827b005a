package io.github.redislock;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** What operators and frameworks need from a lock. Get it from {@link RedisLock#admin}. */
public interface LockAdmin {

    /**
     * A process that holds or waits for a lock.
     *
     * @param application its {@link LockSettings#applicationName}
     */
    record Party(String application, String host, long pid) {

        @Override
        public String toString() {
            return application + " (pid " + pid + " on " + host + ")";
        }
    }

    /**
     * Whether locks can be granted.
     *
     * @param obstacle why they cannot, if they cannot
     * @param protections what guards a lock now, by name
     */
    record Status(Optional<String> obstacle, Map<String, String> protections) {}

    /**
     * A lock as Redis has it.
     *
     * @param kind {@code mutex}, {@code shared} or {@code semaphore}
     * @param holders one entry a holder, up to 100
     * @param waiting one entry a waiting process, in order, up to 100
     */
    record HeldLock(String key, String kind, long millisLeft, List<Party> holders, List<Party> waiting) {}

    /**
     * Held locks, sorted by key.
     *
     * @param truncated whether the listing stopped at a bound, so that there may be more
     */
    record Listing(List<HeldLock> locks, boolean truncated) {}

    /**
     * Lists up to {@code limit} (1 to 1,000) locks that this library holds in any process. It uses SCAN, and visits
     * about 100,000 keys a server at most. The records of jobs are left out.
     *
     * @throws LockUnavailableException if Redis did not answer or refused
     */
    Listing list(int limit);

    /**
     * Describes the lock on {@code key}, if this library holds one.
     *
     * @throws LockUnavailableException if Redis did not answer or refused
     */
    Optional<HeldLock> describe(String key);

    /**
     * Takes {@code key} from its holders, tells them and wakes its waiters. The old holder may run beside the new one
     * until it reacts.
     *
     * @return false if the key is not a lock held through this library; it is then untouched
     * @throws LockUnavailableException if Redis did not answer or refused
     */
    boolean forceRelease(String key);

    /**
     * Returns the last run of each job, by its name. It finds up to 1,000 jobs, as {@link #list} finds locks.
     *
     * @throws LockUnavailableException if Redis did not answer or refused
     */
    default Map<String, JobRun> jobs() {
        return Map.of();
    }

    /** Returns how many leases this process holds, one a key. The calls that name their own owner are not counted. */
    int holders();

    /** Returns how many callers are waiting in this process. */
    int waiters();

    /** Finds out whether locks can be granted now, by taking and releasing one of its own. It never throws. */
    Status status();

    void addListener(LockListener listener);

    /**
     * Lets running work finish, as the first step of a shutdown. It fails only those waiters that have more than
     * {@code longestWait} left. New calls work as usual. Leaders are interrupted, and stand again at {@link #resume}.
     *
     * @return a future that completes when the waits and scopes that had begun before this call have ended. Handles
     *     are not waited for
     */
    CompletableFuture<Void> finishWork(Duration longestWait);

    /**
     * Fails every waiter and lets no call wait until {@link #resume}. A free lock is still granted, so that running
     * work can finish.
     *
     * @return a future that completes when this process holds no lease
     */
    CompletableFuture<Void> drain();

    /**
     * Closes the connections to Redis, as a JVM must before a snapshot is taken of it. The next call opens new ones,
     * under a new identity. Leases that are still held are lost, since two copies of a snapshot would both have them.
     * Locks from {@code tryLock} and {@code lock} stay in Redis, but are no longer put back if
     * it restarts.
     */
    void disconnect();

    /** Lets calls wait again after {@link #drain}, and connects again after {@link #disconnect}. */
    void resume();
}

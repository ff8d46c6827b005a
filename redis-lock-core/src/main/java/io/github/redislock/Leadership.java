package io.github.redislock;

import java.util.Optional;

/** This process's standing for the leadership of one key. See {@link RedisLock#lead}. */
public interface Leadership extends AutoCloseable {

    /** Tells whether this process leads now, without calling Redis. */
    boolean isLeader();

    /**
     * Asks Redis which process leads.
     *
     * @throws LockUnavailableException if Redis did not answer or refused
     */
    Optional<LockAdmin.Party> leader();

    /**
     * Stops standing. If the work is running, it is interrupted and its lease counts as lost. The key is released as soon as the work has ended,
     * which this waits for, but for a second at most.
     */
    @Override
    void close();
}

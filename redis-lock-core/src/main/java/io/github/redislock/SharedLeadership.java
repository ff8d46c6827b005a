package io.github.redislock;

import java.util.Set;

/** This process's part in work that is spread over several. See {@link RedisLock#leadEvenly}. */
public interface SharedLeadership extends AutoCloseable {

    /** Returns the keys that this process leads now, without calling Redis. */
    Set<String> keys();

    /** Interrupts the work, and leaves the group. Each key is released when its work has ended. */
    @Override
    void close();
}

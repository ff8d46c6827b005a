package io.github.redislock.internal.script;

import io.github.redislock.internal.store.LeaseId;
import io.github.redislock.internal.store.Session;
import lombok.With;
import org.jspecify.annotations.Nullable;

/**
 * A lock that this process has in Redis, of any kind, with all that is needed to write it again.
 *
 * @param session null for a named lock or a minimum hold, which need none
 * @param since the server's time at which it was taken, in microseconds
 */
@With
record LeaseRecord(LeaseId id, @Nullable Session session, long since, long until) {

    boolean isValid(long now) {
        return now < until && (session == null || now < session.endsAt());
    }

    /** Tells whether it stays in Redis with no holder to renew it. */
    boolean isUnattended() {
        return session == null;
    }
}

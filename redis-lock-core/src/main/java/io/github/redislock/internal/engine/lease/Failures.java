package io.github.redislock.internal.engine.lease;

import io.github.redislock.LockAdmin;
import io.github.redislock.LockBusyException;
import io.github.redislock.LockException;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.internal.store.ProcessIdentity;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The ways a wait can fail, in words. Each caller gets an exception of its own. */
public final class Failures {

    private Failures() {}

    public static LockBusyException busy(List<String> keys, Duration maxWait, String holderId) {
        return busy(keys, maxWait, holderId, "");
    }

    public static LockBusyException busy(List<String> keys, Duration maxWait, String holderId, String advice) {
        LockAdmin.Party holder = holderId.isEmpty() ? null : ProcessIdentity.party(holderId);
        String what =
                keys.size() == 1 ? "'" + keys.get(0) + "'" : "on " + keys.size() + " keys from '" + keys.get(0) + "'";
        return new LockBusyException(
                "Lock " + what + " was still busy after " + maxWait.toMillis() + " ms"
                        + (holder == null ? "" : ", held by " + holder) + advice,
                keys,
                holder);
    }

    public static LockUnavailableException unavailable(String key, LockUnavailableException cause) {
        return unavailable(key, cause.getMessage(), cause);
    }

    public static LockUnavailableException noAnswer(String key, Duration commandTimeout) {
        return unavailable(key, "Redis did not answer within " + commandTimeout.toMillis() + " ms", null);
    }

    public static LockUnavailableException shuttingDown(String key) {
        return unavailable(key, "the RedisLock is shutting down", null);
    }

    public static LockUnavailableException overloaded(String key) {
        return unavailable(
                key,
                "this process holds or awaits " + Leases.LIMIT + " locks, which is as many as it can keep renewed",
                null);
    }

    /** Returns a caller's own exception for what a store command failed with. */
    public static LockException of(String key, Throwable cause) {
        return cause instanceof LockUnavailableException unavailable
                ? unavailable(key, unavailable)
                : new LockException(String.valueOf(cause.getMessage()), cause, List.of(key));
    }

    private static LockUnavailableException unavailable(
            String key, @Nullable String reason, @Nullable Throwable cause) {
        return new LockUnavailableException("Lock '" + key + "' is unavailable: " + reason, cause, List.of(key));
    }
}

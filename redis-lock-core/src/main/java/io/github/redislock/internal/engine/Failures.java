package io.github.redislock.internal.engine;

import io.github.redislock.LockBusyException;
import io.github.redislock.LockException;
import io.github.redislock.LockUnavailableException;
import java.time.Duration;
import java.util.List;

/** The ways a wait can fail, in words. Each caller gets an exception of its own. */
final class Failures {

    private Failures() {}

    static LockBusyException busy(List<String> keys, Duration maxWait) {
        String what =
                keys.size() == 1 ? "'" + keys.get(0) + "'" : "on " + keys.size() + " keys from '" + keys.get(0) + "'";
        return new LockBusyException("Lock " + what + " was still busy after " + maxWait.toMillis() + " ms");
    }

    static LockUnavailableException unavailable(String key, LockUnavailableException cause) {
        return new LockUnavailableException("Lock '" + key + "' is unavailable: " + cause.getMessage(), cause);
    }

    static LockUnavailableException noAnswer(String key, Duration commandTimeout) {
        return new LockUnavailableException(
                "Lock '" + key + "' is unavailable: Redis did not answer within " + commandTimeout.toMillis() + " ms");
    }

    static LockUnavailableException shuttingDown(String key) {
        return new LockUnavailableException("Lock '" + key + "' is unavailable: the RedisLock is shutting down");
    }

    static LockUnavailableException overloaded(String key) {
        return new LockUnavailableException("Lock '" + key + "' is unavailable: this process holds or awaits "
                + Leases.LIMIT + " locks, which is as many as it can keep renewed");
    }

    /** Returns a caller's own exception for what a store command failed with. */
    static LockException of(String key, Throwable cause) {
        return cause instanceof LockUnavailableException unavailable
                ? unavailable(key, unavailable)
                : new LockException(String.valueOf(cause.getMessage()), cause);
    }
}

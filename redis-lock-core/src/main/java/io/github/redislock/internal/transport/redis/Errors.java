package io.github.redislock.internal.transport.redis;

import io.github.redislock.internal.concurrent.Futures;
import org.springframework.core.NestedExceptionUtils;

/** Reads the exceptions of any Redis client. */
public final class Errors {

    private Errors() {}

    /** Returns the innermost message, which is the one that names the cause. */
    public static String reason(Throwable failure) {
        Throwable root = NestedExceptionUtils.getMostSpecificCause(failure);
        Throwable telling = root.getMessage() == null ? Futures.cause(failure) : root;
        return String.valueOf(telling.getMessage());
    }
}

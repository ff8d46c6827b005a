package io.github.redislock.internal.transport.redis;

import java.net.ConnectException;
import java.util.stream.Stream;
import org.springframework.core.NestedExceptionUtils;

/** Reads the exceptions of any Redis client. */
public final class Errors {

    private Errors() {}

    /** Tells whether nothing was listening, as opposed to nothing answering. Jedis reports that as suppressed. */
    public static boolean isConnectionRefused(Throwable failure) {
        Throwable root = NestedExceptionUtils.getMostSpecificCause(failure);
        return Stream.concat(Stream.of(root), Stream.of(root.getSuppressed()))
                .anyMatch(cause ->
                        cause instanceof ConnectException && reason(cause).contains("refused"));
    }

    /** Returns the innermost message, which is the one that names the cause. */
    public static String reason(Throwable failure) {
        Throwable root = NestedExceptionUtils.getMostSpecificCause(failure);
        Throwable telling = root.getMessage() == null ? failure : root;
        return String.valueOf(telling.getMessage());
    }
}

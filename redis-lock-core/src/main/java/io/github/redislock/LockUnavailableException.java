package io.github.redislock;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Redis did not answer or refused, or the application is shutting down. It says nothing of who holds the lock. */
public class LockUnavailableException extends LockException {

    private static final long serialVersionUID = 1L;

    public LockUnavailableException(String message) {
        super(message);
    }

    public LockUnavailableException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }

    public LockUnavailableException(String message, @Nullable Throwable cause, List<String> keys) {
        super(message, cause, keys);
    }
}

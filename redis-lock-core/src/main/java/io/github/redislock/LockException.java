package io.github.redislock;

import org.jspecify.annotations.Nullable;

/** A lock could not be taken or kept. The subclasses name the outcomes that callers usually handle. */
public class LockException extends RuntimeException {

    private static final long serialVersionUID = 1L;

    public LockException(String message) {
        super(message);
    }

    public LockException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}

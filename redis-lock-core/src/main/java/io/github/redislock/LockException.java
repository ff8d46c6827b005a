package io.github.redislock;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A lock could not be taken or kept. The subclasses name the outcomes that callers usually handle. */
public class LockException extends RuntimeException {

    private static final long serialVersionUID = 1L;

    private final String[] keys;

    public LockException(String message) {
        this(message, null);
    }

    public LockException(String message, @Nullable Throwable cause) {
        this(message, cause, List.of());
    }

    public LockException(String message, @Nullable Throwable cause, List<String> keys) {
        super(message, cause);
        this.keys = keys.toArray(String[]::new);
    }

    /** Returns the keys that it is about, without their prefix. It is empty for a failure that concerns no key. */
    public List<String> keys() {
        return List.of(keys);
    }
}

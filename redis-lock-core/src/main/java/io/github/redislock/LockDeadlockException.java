package io.github.redislock;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The wait was given up early, because the lock could only have come free once the caller itself had finished. The
 * message says who waits for what, and {@link #keys} gives the keys of that cycle.
 */
public class LockDeadlockException extends LockBusyException {

    private static final long serialVersionUID = 1L;

    public LockDeadlockException(String message, List<String> keys, LockAdmin.@Nullable Party holder) {
        super(message, keys, holder);
    }
}

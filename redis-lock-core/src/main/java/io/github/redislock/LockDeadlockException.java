package io.github.redislock;

import java.util.List;

/**
 * The wait was given up early, because the lock could only have come free once the caller itself had finished. The
 * message says who waits for what.
 */
public class LockDeadlockException extends LockBusyException {

    private static final long serialVersionUID = 1L;

    public LockDeadlockException(String message, List<String> keys) {
        super(message, keys);
    }
}

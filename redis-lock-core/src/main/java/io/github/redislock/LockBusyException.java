package io.github.redislock;

import java.util.List;

/** The wait ran out because others held the lock. It never stands for a Redis failure. */
public class LockBusyException extends LockException {

    private static final long serialVersionUID = 1L;

    public LockBusyException(String message) {
        super(message);
    }

    public LockBusyException(String message, List<String> keys) {
        super(message, null, keys);
    }
}

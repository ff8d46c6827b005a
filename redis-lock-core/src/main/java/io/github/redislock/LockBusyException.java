package io.github.redislock;

/** The wait ran out because others held the lock. It never stands for a Redis failure. */
public class LockBusyException extends LockException {

    private static final long serialVersionUID = 1L;

    public LockBusyException(String message) {
        super(message);
    }
}

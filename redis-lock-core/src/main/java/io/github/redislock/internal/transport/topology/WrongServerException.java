package io.github.redislock.internal.transport.topology;

import io.github.redislock.LockUnavailableException;

/** The connection does not lead to the primary, and another may. */
public final class WrongServerException extends LockUnavailableException {

    private static final long serialVersionUID = 1L;

    public WrongServerException(String reason) {
        super(reason);
    }
}

package io.github.redislock.internal.store;

import io.github.redislock.LockUnavailableException;

/** A command got no usable answer, but may have taken effect. */
public final class InDoubtException extends LockUnavailableException {

    private static final long serialVersionUID = 1L;

    public InDoubtException(String message, Throwable cause) {
        super(message, cause);
    }
}

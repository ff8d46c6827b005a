package io.github.redislock;

import java.util.List;

/** The lease ended before its holder released it, so some of the work may have run beside another holder. */
public class LockLostException extends LockException {

    private static final long serialVersionUID = 1L;

    public LockLostException(String message) {
        super(message);
    }

    public LockLostException(String message, List<String> keys) {
        super(message, null, keys);
    }
}

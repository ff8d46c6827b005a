package io.github.redislock;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The wait ran out because others held the lock. It never stands for a Redis failure. */
public class LockBusyException extends LockException {

    private static final long serialVersionUID = 1L;

    private final transient LockAdmin.@Nullable Party holder;

    public LockBusyException(String message) {
        this(message, List.of(), null);
    }

    public LockBusyException(String message, List<String> keys, LockAdmin.@Nullable Party holder) {
        super(message, null, keys);
        this.holder = holder;
    }

    /** Returns a process that held the lock. It is empty if other lock code held it, or if others were only ahead in the queue. */
    public Optional<LockAdmin.Party> holder() {
        return Optional.ofNullable(holder);
    }
}

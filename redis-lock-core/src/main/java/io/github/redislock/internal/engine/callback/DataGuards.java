package io.github.redislock.internal.engine.callback;

import io.github.redislock.DataGuard;
import io.github.redislock.LockException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;

/** All the {@link DataGuard}s of one lock. */
@Slf4j
public final class DataGuards {

    private static final String KEPT_CONNECTION = "This thread kept a database connection while it waited, through a "
            + "transaction or open-in-view. If such waiters use up the connection pool, the holder cannot get a "
            + "connection to finish. Take the lock before the transaction begins, and set spring.jpa.open-in-view=false";

    private final List<DataGuard> guards = new CopyOnWriteArrayList<>();
    private final AtomicBoolean warned = new AtomicBoolean();

    void add(DataGuard guard) {
        guards.add(guard);
    }

    /** Returns what to throw in place of running work in this thread's transaction, if anything. */
    public @Nullable LockException refusal(List<String> keys) {
        for (DataGuard guard : guards) {
            Optional<String> reason = guard.whyReadsWouldBeStale();
            if (reason.isPresent()) {
                return new LockException(
                        "Lock '" + keys.get(0) + "' cannot protect this work: " + reason.get(), null, keys);
            }
        }
        return null;
    }

    public void lockAcquired() {
        Callbacks.tell(guards, DataGuard::lockAcquired);
    }

    /** Returns what a caller whose wait has run out should know besides, and warns of that once. */
    public String adviceAfterWaiting(String key) {
        if (guards.stream().noneMatch(DataGuard::keepsAConnection)) {
            return "";
        } else if (warned.compareAndSet(false, true)) {
            log.warn("The wait for lock '{}' ran out. {}", key, KEPT_CONNECTION);
        }
        return ". " + KEPT_CONNECTION;
    }
}

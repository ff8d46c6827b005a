package io.github.redislock.internal.store;

import lombok.With;
import org.jspecify.annotations.Nullable;

/**
 * Says which lease is meant, in every request and record.
 *
 * @param owner an id that no other lease has ever had
 * @param name null unless it is a named lock: one from {@code tryLock} or {@code lock}
 */
@With
public record LeaseId(
        String key, Mode mode, String owner, @Nullable Name name) {

    /**
     * What a caller knows its lock by. It may have used the same for another.
     *
     * @param deadline the epoch milliseconds that {@code lock} was given, or empty
     */
    public record Name(String requestId, String deadline) {}

    public LeaseId(String key, Mode mode, String owner) {
        this(key, mode, owner, null);
    }

    /** Returns the id under which the store has its holder. */
    public String holder() {
        return name == null ? owner : name.requestId();
    }
}

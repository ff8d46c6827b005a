package io.github.redislock.internal.store;

import io.github.redislock.LockAdmin;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a store tells the engine unasked. It is called on I/O threads, so nothing here may block. */
public interface StoreEvents {

    /** A grant by message. */
    interface Offer {
        /** Takes it as the answer to a request that was made at {@code sentAt}, or returns null if it does not count. */
        AcquireResult.@Nullable Granted accept(Take request, long sentAt);
    }

    /** The key's waiters should ask again. */
    void mayBeFree(String key);

    /** A release has granted the key to a request that allowed it. The grant must be used, claimed or given back. */
    void granted(String key, String owner, Offer offer);

    /** The key's holders should check that they still have it. */
    void mayBeLost(String key);

    /** Events may have been missed until now, so every waiter should ask again. */
    void anyMayBeFree();

    /** The store was flushed, so every holder should check. */
    void anyMayBeLost();

    void recoveryBegan(String cause);

    void recoveryEnded(Duration length, List<LockAdmin.Party> absent);
}

package io.github.redislock.internal.store;

/** What a store tells the engine unasked. It is called on I/O threads, so nothing here may block. */
public interface StoreEvents {

    /** The key's waiters should ask again. */
    void mayBeFree(String key);

    /** A release has granted the key to a request that allowed it. The grant must be used, claimed or given back. */
    void granted(String key, String owner, long firstToken);

    /** The key's holders should check that they still have it. */
    void mayBeLost(String key);

    /** Events may have been missed until now, so every waiter should ask again. */
    void anyMayBeFree();

    /** The store may have forgotten its locks, so every holder should put its own back. */
    void anyMayBeLost();
}

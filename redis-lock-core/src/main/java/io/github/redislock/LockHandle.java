package io.github.redislock;

import java.util.concurrent.CompletableFuture;

/** An acquired lock, and the only thing that can release it. Any thread may close it. */
public interface LockHandle extends Lease, AutoCloseable {

    /**
     * Releases at once, even inside a transaction or with the interrupt flag set. If Redis cannot be reached it returns
     * normally, and the release is retried in the background. Closing again does nothing.
     *
     * @throws LockLostException if the lease was lost before this call
     */
    @Override
    void close();

    /** Does the same as {@link #close} without blocking. The future completes on a callback thread. */
    CompletableFuture<Void> closeAsync();
}

package io.github.redislock;

import java.time.Duration;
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

    /**
     * Makes a fixed lease end this long from now, and returns once Redis has confirmed that.
     *
     * @throws LockLostException if the lease was lost or released
     * @throws LockUnavailableException if Redis did not answer. The lease then lasts no longer than it would have, unless
     *     a retry in the background gets through
     * @throws IllegalStateException if the lease renews itself, and so is not fixed
     */
    void extend(Duration lease);

    /** Does the same as {@link #close} without blocking. The future completes on a callback thread. */
    CompletableFuture<Void> closeAsync();
}

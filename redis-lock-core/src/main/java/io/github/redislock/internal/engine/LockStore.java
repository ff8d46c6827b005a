package io.github.redislock.internal.engine;

import io.github.redislock.LockUnavailableException;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * The commands that a strategy supplies. None blocks or throws. A future fails with {@link LockUnavailableException}
 * when there is no usable answer, and completes within the command timeout unless it is patient.
 */
public interface LockStore {

    /** The answer to {@link #take}. */
    sealed interface Verdict {}

    /** One owner id for each seat won, and the first of as many consecutive fencing tokens as were wanted. */
    record Granted(List<String> owners, long firstToken) implements Verdict {}

    /** Others hold the key or are ahead. Ask again after this long, unless woken sooner. */
    record Busy(long retryMillis) implements Verdict {}

    /**
     * A lease that this process was granted.
     *
     * @param confirmedAt when Redis last confirmed it, which tells whether Redis may have forgotten it since
     */
    record Holding(String key, Kind kind, int permits, String owner, long confirmedAt) {}

    /**
     * A request to make a lease end at {@code until}.
     *
     * @param neededBy when the holder stops believing in the lease; the most urgent are sent first
     * @param patient whether to wait for Redis until then, instead of failing after the command timeout
     */
    record Extension(Holding holding, long until, long neededBy, boolean patient) {}

    /**
     * Asks for the key on behalf of {@code wanted} waiters. An attempt that fails leaves nothing held.
     *
     * @param stay whether this process keeps a place in the key's queue when the answer is busy
     */
    CompletableFuture<Verdict> take(String key, LockOptions options, int wanted, boolean stay);

    /** Moves the end of a lease, and puts it back if Redis has just forgotten it. False means that it is lost. */
    CompletableFuture<Boolean> extend(Extension extension);

    /** Gives the key back. False means that it was no longer the owner's. */
    CompletableFuture<Boolean> release(Holding holding);

    /** Gives up this process's place in the key's queue. */
    void leave(String key, Kind kind);

    /** Wakes the first process in the key's queue, as a release would. It is only a hint. */
    void wakeNext(String key);

    /** Runs {@code commands}, which must not block, so that what it sends may share one round trip. */
    default void together(Runnable commands) {
        commands.run();
    }
}

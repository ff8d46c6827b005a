package io.github.redislock.engine;

import io.github.redislock.LockUnavailableException;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * The commands that a strategy supplies. None blocks or throws. A future fails with {@link LockUnavailableException}
 * when there is no usable answer, and always completes within the command timeout.
 */
public interface LockStore {

    /** The answer to {@link #take}. */
    sealed interface Verdict {}

    /** One owner id for each seat won, and the first of as many consecutive fencing tokens as were wanted. */
    record Granted(List<String> owners, long firstToken) implements Verdict {}

    /** Others hold the key or are ahead. Ask again after this long, unless woken sooner. */
    record Busy(long retryMillis) implements Verdict {}

    /**
     * Asks for the key on behalf of {@code wanted} waiters. An attempt that fails leaves nothing held.
     *
     * @param stay whether this process keeps a place in the key's queue when the answer is busy
     */
    CompletableFuture<Verdict> take(String key, Terms terms, int wanted, boolean stay);

    /** Ends the lease {@code millis} from now, or with zero only checks it. False means that it is not the owner's. */
    CompletableFuture<Boolean> extend(String key, Kind kind, String owner, long millis);

    /** Gives the key back. False means that it was no longer the owner's. */
    CompletableFuture<Boolean> release(String key, Kind kind, String owner);

    /** Gives up this process's place in the key's queue. */
    void leave(String key, Kind kind);

    /** Wakes the first process in the key's queue, as a release would. It is only a hint. */
    void wakeNext(String key);

    /** Runs {@code commands}, which must not block, so that what it sends may share one round trip. */
    default void together(Runnable commands) {
        commands.run();
    }
}

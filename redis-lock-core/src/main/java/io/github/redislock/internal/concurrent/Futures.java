package io.github.redislock.internal.concurrent;

import io.github.redislock.LockException;
import io.github.redislock.LockHandle;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/** Waits for futures on a caller's thread, and throws what they failed with. */
public final class Futures {

    private Futures() {}

    /** Ignores interrupts, and leaves the flag as it was. */
    public static <T> T join(CompletableFuture<T> future) {
        try {
            return future.join();
        } catch (CompletionException e) {
            throw forCaller(e);
        }
    }

    public static <T> T get(CompletableFuture<T> future) throws InterruptedException {
        try {
            return future.get();
        } catch (ExecutionException e) {
            throw forCaller(e);
        }
    }

    public static Throwable cause(Throwable failure) {
        boolean wrapper = failure instanceof CompletionException || failure instanceof ExecutionException;
        return wrapper && failure.getCause() != null ? failure.getCause() : failure;
    }

    /** Returns the work's own failure, with what its release failed with attached. */
    public static Throwable withSuppressed(Throwable failure, @Nullable Throwable atRelease) {
        Throwable primary = cause(failure);
        if (atRelease != null) {
            primary.addSuppressed(cause(atRelease));
        }
        return primary;
    }

    private static RuntimeException forCaller(Exception wrapper) {
        Throwable cause = cause(wrapper);
        if (cause instanceof LockException failure) {
            failure.fillInStackTrace(); // It was made on an I/O thread, whose stack tells the caller nothing.
            return failure;
        }
        return new LockException("The lock call failed: " + cause, cause);
    }

    /** Ends the wait for a handle, or closes it if that has come. Only the first call reports a loss. */
    public static CompletableFuture<Void> closeIfAcquired(CompletableFuture<LockHandle> handle) {
        handle.cancel(false);
        return handle.isCompletedExceptionally()
                ? CompletableFuture.completedFuture(null)
                : handle.join().closeAsync();
    }
}

package io.github.redislock.redis;

import io.github.redislock.LockUnavailableException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** One call of a function in the lock script. It is safe to send more than once. */
public final class Operation {

    /** What a successful result promises, and so what must be true of the server. */
    public enum Promise {
        /** A new lease: refused during the restart grace, and confirmed by replicas. */
        GRANT,
        /** A longer lease: confirmed by replicas. */
        RENEWAL,
        NONE
    }

    final KeyNames.SlotKeys keys;
    final Promise promise;
    final List<byte[]> arguments;
    final CompletableFuture<List<?>> result = new CompletableFuture<>();
    long deadline;
    volatile boolean inDoubt;
    /** Set when an ACL refused the batch that this was in, and may do so again for its sake. */
    boolean alone;

    public Operation(String function, Promise promise, KeyNames.SlotKeys keys, Object... arguments) {
        this.keys = keys;
        this.promise = promise;
        this.arguments = new ArrayList<>(arguments.length + 1);
        this.arguments.add(Request.bytes("" + keys.names().size() + arguments.length + function)); // See batch.lua.
        for (Object argument : arguments) {
            this.arguments.add(Request.bytes(argument));
        }
    }

    /** Tells whether some copy of this may have taken effect without our getting its result. */
    public boolean inDoubt() {
        return inDoubt;
    }

    void fail(String reason) {
        result.completeExceptionally(new LockUnavailableException(reason));
    }
}

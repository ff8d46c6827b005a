package io.github.redislock.internal.transport;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.redislock.LockUnavailableException;
import io.github.redislock.internal.transport.redis.KeyNames.SlotKeys;
import io.github.redislock.internal.transport.redis.KeyNames.UpTo;
import io.github.redislock.internal.transport.redis.Request;
import io.github.redislock.internal.trust.ServerTrust;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One call of a function in the lock script. It is safe to send more than once. */
public final class Operation {

    /** What a successful result promises, and so what must be true of the server. */
    public enum Promise {
        /** A new lease: refused during the grace, and confirmed by replicas. */
        GRANT,
        /** A longer lease: sent before anything else, and confirmed by replicas. */
        RENEWAL,
        NONE
    }

    /** An argument that is sent as the milliseconds then left until an instant, so that a delay does not stretch it. */
    public record MillisUntil(long instant) {}

    /** An argument that is sent as the microseconds that have then passed since an instant. */
    public record MicrosSince(long instant) {}

    /** An argument that the transport fills in as it sends. */
    public enum Flag {
        /** 1 if a grant that the operation makes to another process would count with no confirmation, and else 0. */
        MAY_GRANT
    }

    final SlotKeys keys;
    final Promise promise;
    final CompletableFuture<List<?>> result = new CompletableFuture<>();

    private final String function;
    private final UpTo needs;
    private final List<Object> arguments;

    /** When the lease that this is about was last known to be held. */
    long confirmedAt = Long.MAX_VALUE;

    /** When that lease runs out for its holder. Renewals are sent in this order. */
    long lapsesAt;

    /** Whether it waits for a connection until then, instead of failing after the command timeout. */
    boolean patient;

    /** Makes a release that is safe to send to a promoted replica, which may have missed this one. */
    @Nullable
    Supplier<Operation> repetition;

    long deadline;
    volatile boolean inDoubt;

    /** Set when the server refused the script that this was in, and may do so again for its sake. */
    boolean alone;

    public Operation(String function, Promise promise, SlotKeys keys, UpTo needs, List<Object> arguments) {
        this.function = function;
        this.promise = promise;
        this.keys = keys;
        this.needs = needs;
        this.arguments = arguments;
    }

    /** Says when its lease was last known to be held, so that it can be put back if the server has since forgotten. */
    public Operation confirmedAt(long instant) {
        confirmedAt = instant;
        return this;
    }

    public Operation lapsingAt(long instant, boolean waitUntilThen) {
        lapsesAt = instant;
        patient = waitUntilThen;
        return this;
    }

    public Operation repeatedAs(Supplier<Operation> release) {
        repetition = release;
        return this;
    }

    /** Returns the name of its lock. */
    public String name() {
        return keys.name();
    }

    public int slot() {
        return keys.slot();
    }

    /** Tells whether some copy of this may have taken effect without our getting its result. */
    public boolean inDoubt() {
        return inDoubt;
    }

    /** Gives it its deadline. */
    Operation started(long now, long answerNanos) {
        deadline = patient ? lapsesAt : now + answerNanos;
        return this;
    }

    /** Adds its keys and arguments to a script call, in the form that batch.lua reads. */
    void appendTo(
            List<byte[]> scriptKeys,
            List<byte[]> scriptArguments,
            long now,
            boolean ledger,
            boolean mayGrant,
            ServerTrust.@Nullable Gap gap) {
        boolean forgotten = gap != null && NANOSECONDS.toMillis(confirmedAt) < gap.to();
        int keyCount = keys.appendTo(scriptKeys, (ledger || forgotten) && needs != UpTo.WAITS ? UpTo.SHARES : needs);
        if (gap != null && forgotten) {
            scriptArguments.add(Request.bytes("" + keyCount + (arguments.size() + 2) + "forgotten"));
            scriptArguments.add(bytes(new MicrosSince(Math.max(confirmedAt, MILLISECONDS.toNanos(gap.from()))), now));
            scriptArguments.add(Request.bytes(function));
        } else {
            scriptArguments.add(Request.bytes("" + keyCount + arguments.size() + function));
        }
        for (Object argument : arguments) {
            scriptArguments.add(bytes(argument == Flag.MAY_GRANT ? (mayGrant ? "1" : "0") : argument, now));
        }
    }

    public void fail(String reason) {
        result.completeExceptionally(new LockUnavailableException(reason));
    }

    static void failAll(Collection<Operation> operations, String reason) {
        if (!operations.isEmpty()) {
            // One stack trace for all: there may be a hundred thousand, and each caller gets an exception of its own.
            LockUnavailableException failure = new LockUnavailableException(reason);
            operations.forEach(operation -> operation.result.completeExceptionally(failure));
        }
    }

    private static byte[] bytes(Object argument, long now) {
        if (argument instanceof MillisUntil until) {
            return Request.bytes(Math.max(1, NANOSECONDS.toMillis(until.instant() - now + 999_999)));
        }
        return Request.bytes(
                argument instanceof MicrosSince since ? NANOSECONDS.toMicros(now - since.instant()) : argument);
    }
}

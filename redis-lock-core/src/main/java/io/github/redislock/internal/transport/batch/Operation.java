package io.github.redislock.internal.transport.batch;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.redislock.LockUnavailableException;
import io.github.redislock.internal.recovery.Clearance;
import io.github.redislock.internal.transport.redis.KeyNames.SlotKeys;
import io.github.redislock.internal.transport.redis.KeyNames.UpTo;
import io.github.redislock.internal.transport.redis.Request;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One call of a function in the lock script. It is safe to send more than once. */
public final class Operation {

    /** What a successful result promises, and so what must be true of the server. */
    public enum Promise {
        /** A new lease. */
        GRANT,
        /** A longer lease. It is sent before anything else. */
        RENEWAL,
        /** It may release or tell of what another process took, so it must wait until all have replayed their locks. */
        ON_ALL_LOCKS,
        /** A part of the answer to a roll call. */
        REPLAY,
        /** Nothing, but a lock that it does not find is given up. */
        CHECK,
        NONE
    }

    /** An argument that is sent as the milliseconds then left until an instant, so that a delay does not stretch it. */
    public record MillisUntil(long instant) {}

    /** An argument that is sent as the microseconds that have then passed since an instant. It is empty in a first copy, unless the whole operation is {@code repeated}. */
    public record MicrosSince(long instant, boolean repeated) {}

    final SlotKeys keys;
    final Promise promise;
    public final CompletableFuture<List<?>> result = new CompletableFuture<>();

    private final String function;
    private final UpTo needs;
    private final List<Object> arguments = new ArrayList<>(6);

    /** The roll call that it is a replay for. */
    long call;

    /** When its lease runs out for its holder. Renewals are sent in this order. */
    long lapsesAt;

    /** Whether it waits for a connection until then, instead of failing after the command timeout. */
    boolean patient;

    private @Nullable Function<List<?>, Object> onSuccess;
    private @Nullable Object outcome;
    private long sentAt;

    long deadline;
    volatile boolean inDoubt;

    /** Set when the server refused the script that this was in, and may do so again for its sake. */
    boolean alone;

    /** Set when its server lacked the script, so that the text goes with its further copies. */
    boolean needsScript;

    public Operation(String function, Promise promise, SlotKeys keys, UpTo needs) {
        this.function = function;
        this.promise = promise;
        this.keys = keys;
        this.needs = needs;
    }

    public Operation with(Object... more) {
        Collections.addAll(arguments, more);
        return this;
    }

    /** Adds a last argument, unless it is empty. */
    public Operation withAny(String last) {
        return last.isEmpty() ? this : with(last);
    }

    public Operation lapsingAt(long instant, boolean waitUntilThen) {
        lapsesAt = instant;
        patient = waitUntilThen;
        return this;
    }

    /** Has {@code note} run as a success is found to count, before any replay could begin. It must be quick. */
    public Operation onSuccess(Function<List<?>, Object> note) {
        onSuccess = note;
        return this;
    }

    /** Returns what that gave, once the result is there; or null if it did not succeed. */
    public @Nullable Object outcome() {
        return outcome;
    }

    /** Returns an instant before its last copy was sent. */
    public long sentAt() {
        return sentAt;
    }

    boolean isCleared(Clearance clearance, long nowMillis) {
        return switch (promise) {
            case GRANT, ON_ALL_LOCKS -> clearance.allowsGrant(slot(), nowMillis);
            case RENEWAL -> clearance.allowsRenewal(slot(), nowMillis);
            case REPLAY -> clearance.allowsReplay(slot(), call);
            case CHECK -> clearance.allowsCheck(slot(), nowMillis);
            case NONE -> clearance.allowsRelease(slot());
        };
    }

    boolean isRelease() {
        return function.contains("release") && promise != Promise.REPLAY;
    }

    boolean promisesALease() {
        return promise == Promise.GRANT || promise == Promise.RENEWAL;
    }

    /** Tells whether a success has to be judged, or noted. */
    boolean needsJudging() {
        return promisesALease() || onSuccess != null;
    }

    void succeeded(List<?> results) {
        outcome = onSuccess == null ? null : onSuccess.apply(results);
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
    public Operation started(long now, long answerNanos) {
        deadline = patient ? lapsesAt : now + answerNanos;
        return this;
    }

    /**
     * Adds its keys and arguments to a script call, in the form that start.lua describes.
     *
     * @param recordKey where a replay can check its roll call; empty if that is out of its reach
     */
    void appendTo(List<byte[]> scriptKeys, List<byte[]> scriptArguments, long now, boolean ledger, byte[] recordKey) {
        sentAt = now;
        int keyCount = keys.appendTo(scriptKeys, ledger && needs.compareTo(UpTo.SHARES) < 0 ? UpTo.SHARES : needs);
        if (promise == Promise.REPLAY) {
            scriptArguments.addAll(List.of(
                    Request.bytes("" + keyCount + (arguments.size() + 3) + "replay"),
                    recordKey,
                    Request.bytes(call),
                    Request.bytes(function)));
        } else {
            scriptArguments.add(Request.bytes("" + keyCount + arguments.size() + function));
        }
        for (Object argument : arguments) {
            scriptArguments.add(bytes(argument, now));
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

    private byte[] bytes(Object argument, long now) {
        if (argument instanceof MillisUntil until) {
            return Request.bytes(Math.max(1, NANOSECONDS.toMillis(until.instant() - now + 999_999)));
        } else if (argument instanceof MicrosSince since) {
            return Request.bytes(since.repeated() || inDoubt ? NANOSECONDS.toMicros(now - since.instant()) : "");
        }
        return Request.bytes(argument);
    }
}

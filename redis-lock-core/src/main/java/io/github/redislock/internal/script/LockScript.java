package io.github.redislock.internal.script;

import io.github.redislock.LockException;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.internal.engine.Futures;
import io.github.redislock.internal.script.Protocol.Step;
import io.github.redislock.internal.transport.KeyNames;
import io.github.redislock.internal.transport.Operation;
import io.github.redislock.internal.transport.Operation.Promise;
import io.github.redislock.internal.transport.Reply;
import io.github.redislock.internal.transport.Script;
import io.github.redislock.internal.transport.ScriptError;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import lombok.RequiredArgsConstructor;

/** Calls the functions of the lock script by lock name, and puts its refusals into words. */
@RequiredArgsConstructor
final class LockScript {

    private final Connections connections;
    private final KeyNames names;
    private final String prefix;

    /** The ledger is left out where it is not needed, so that a server which cannot evict pays nothing for it. */
    static String source(boolean withLedger) {
        return Script.read(LockScript.class, "common", "token_quick")
                + (withLedger ? "ledger = {}\n" : "")
                + "define_the_rest = function()\nif ops.wake then return end\n"
                + Script.read(LockScript.class, "holder", "queue", "mutex", "token", "timestamp", "shares", "admin")
                + (withLedger ? Script.read(LockScript.class, "ledger") : "")
                + "end\n"
                + Script.read(LockScript.class, "batch");
    }

    CompletableFuture<List<?>> run(Step step, String key, Object... arguments) {
        return run(key, operation(step, Promise.NONE, key, arguments), () -> {}, results -> results);
    }

    /** Runs a take, and calls {@code withdraw} before reporting a failure that may have left the key taken. */
    <T> CompletableFuture<T> take(
            Step step, String key, Runnable withdraw, Function<List<?>, T> reader, Object... arguments) {
        return run(key, operation(step, Promise.GRANT, key, arguments), withdraw, reader);
    }

    /** If the key has turned into something that is not a lock, it is certainly not the holder's any more. */
    CompletableFuture<Boolean> extend(String key, Operation extension) {
        return run(key, extension, () -> {}, LockScript::succeeded).exceptionally(LockScript::notOursUnlessUnavailable);
    }

    /** Runs a release. Finding the key gone is no loss if an earlier copy of the same release may have removed it. */
    CompletableFuture<Boolean> release(String key, Operation release) {
        return run(key, release, () -> {}, results -> succeeded(results) || release.inDoubt());
    }

    boolean hearsWakeUps() {
        return connections.gateway().hearsWakeUps();
    }

    static boolean succeeded(List<?> results) {
        return number(results, 0) > 0;
    }

    static long number(List<?> results, int index) {
        return Reply.asNumber(results.get(index));
    }

    static boolean notOursUnlessUnavailable(Throwable failure) {
        if (Futures.cause(failure) instanceof LockUnavailableException unavailable) {
            throw unavailable;
        }
        return false;
    }

    Operation operation(Step step, Promise promise, String key, Object... arguments) {
        return new Operation(step.function(), promise, names.of(key), step.keys(), arguments);
    }

    private <T> CompletableFuture<T> run(
            String key, Operation operation, Runnable ifInDoubt, Function<List<?>, T> reader) {
        return connections.gateway().run(operation).handle((results, failure) -> {
            if (failure == null) {
                try {
                    return reader.apply(results);
                } catch (LockException refusal) {
                    throw refusal;
                } catch (RuntimeException unreadable) {
                    ifInDoubt.run();
                    throw new LockUnavailableException("its reply could not be read", unreadable);
                }
            } else if (operation.inDoubt()) {
                ifInDoubt.run();
            }
            throw failure instanceof ScriptError error ? explain(key, error) : new CompletionException(failure);
        });
    }

    private LockException explain(String key, ScriptError error) {
        String code = String.valueOf(error.getMessage());
        if (code.startsWith("PERMITS ")) {
            return new LockException("Semaphore '" + key + "' is in use with " + code.substring("PERMITS ".length())
                    + " permits. All its callers must give the same number");
        } else if (code.equals("SLOTS")) {
            return new LockException("Lock '" + key + "' cannot be used on this server, which reads braces in a key "
                    + "differently from Redis Cluster and so separates the lock from its helper keys. Use a name and a "
                    + "lock.key-prefix without braces");
        }
        return new LockException("Redis key '" + prefix + key + "' holds something that is not a lock, and was left "
                + "untouched. Use another key or lock.key-prefix");
    }
}

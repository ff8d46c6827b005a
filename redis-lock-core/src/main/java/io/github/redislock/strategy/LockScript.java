package io.github.redislock.strategy;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.redislock.LockException;
import io.github.redislock.redis.KeyNames;
import io.github.redislock.redis.Operation;
import io.github.redislock.redis.Operation.Promise;
import io.github.redislock.redis.RedisGateway;
import io.github.redislock.redis.ScriptError;
import io.github.redislock.strategy.Protocol.Step;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.springframework.core.io.ClassPathResource;

/** Calls the functions of the lock script by lock name, and puts its refusals into words. */
@RequiredArgsConstructor
final class LockScript {

    static final String SOURCE = join("common", "token_quick")
            + "define_the_rest = function()\nif ops.wake then return end\n"
            + join("holder", "queue", "mutex", "token", "timestamp", "shares", "admin")
            + "end\n"
            + join("batch");

    private final RedisGateway gateway;
    private final KeyNames names;
    private final String prefix;

    CompletableFuture<List<?>> run(Step step, String key, Object... arguments) {
        return run(key, operation(step, Promise.NONE, key, arguments), () -> {}, results -> results);
    }

    /** Runs a take, and calls {@code withdraw} before reporting a failure that may have left the key taken. */
    <T> CompletableFuture<T> take(
            Step step, String key, Runnable withdraw, Function<List<?>, T> reader, Object... arguments) {
        return run(key, operation(step, Promise.GRANT, key, arguments), withdraw, reader);
    }

    /** Ends the owner's lease {@code millis} from now, or with zero only checks it. */
    CompletableFuture<Boolean> extend(Step step, String key, String owner, long millis) {
        Promise promise = millis > 0 ? Promise.RENEWAL : Promise.NONE;
        return run(key, operation(step, promise, key, owner, millis), () -> {}, LockScript::succeeded);
    }

    /** Runs a release. Finding the key gone is no loss if an earlier copy of the same release may have removed it. */
    CompletableFuture<Boolean> release(Step step, String key, Object... arguments) {
        Operation operation = operation(step, Promise.NONE, key, arguments);
        return run(key, operation, () -> {}, results -> succeeded(results) || operation.inDoubt());
    }

    void together(Runnable calls) {
        gateway.together(calls);
    }

    boolean hearsWakeUps() {
        return gateway.hearsWakeUps();
    }

    static boolean succeeded(List<?> results) {
        return number(results, 0) > 0;
    }

    static long number(List<?> results, int index) {
        return (Long) results.get(index);
    }

    private Operation operation(Step step, Promise promise, String key, Object... arguments) {
        return new Operation(step.function(), promise, names.of(key, step.keys()), arguments);
    }

    private <T> CompletableFuture<T> run(
            String key, Operation operation, Runnable ifInDoubt, Function<List<?>, T> reader) {
        return gateway.run(operation).handle((results, failure) -> {
            if (failure == null) {
                return reader.apply(results);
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
        }
        return new LockException("Redis key '" + prefix + key + "' holds something that is not a lock, and was left "
                + "untouched. Use another key or lock.key-prefix");
    }

    /** Drops comments, which every new connection would otherwise send. */
    private static String join(String... files) {
        return Stream.of(files)
                .flatMap(file -> read(file).lines())
                .filter(line -> !line.strip().startsWith("--"))
                .collect(Collectors.joining("\n", "", "\n"));
    }

    private static String read(String file) {
        try {
            return new ClassPathResource(file + ".lua", LockScript.class).getContentAsString(UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}

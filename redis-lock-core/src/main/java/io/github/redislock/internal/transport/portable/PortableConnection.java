package io.github.redislock.internal.transport.portable;

import io.github.redislock.internal.transport.redis.Connection;
import io.github.redislock.internal.transport.redis.Errors;
import io.github.redislock.internal.transport.redis.KeyNames;
import io.github.redislock.internal.transport.redis.Reply;
import io.github.redislock.internal.transport.redis.Request;
import io.github.redislock.internal.transport.redis.RoutedCommand;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.IntSupplier;
import java.util.regex.Pattern;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.ReturnType;

/**
 * Sends requests through a factory, on threads of its own, so that no caller's interrupt, pipeline or transaction
 * touches them. Every request goes as a script: only those are sure to reach a primary, and in a Cluster the one
 * that has their key. A batch needs no such thread where the factory has a {@link SharedLettuceConnection}.
 */
@RequiredArgsConstructor
final class PortableConnection implements Connection {

    /** Redis starts an error with a word in capitals. A client's own exception does not. */
    private static final Pattern ERROR_REPLY = Pattern.compile("^[A-Z]{3,} ");

    /** Redisson adds the command's arguments, which could pass for a part of the error. */
    private static final Pattern ADDED_BY_CLIENT = Pattern.compile("\\.? channel: .*", Pattern.DOTALL);

    private final RedisConnectionFactory factory;
    private final KeyNames names;

    /** Gives a hash slot of the Cluster node that this stands for, if it is one. */
    private final IntSupplier nodeSlot;

    private final BatchThreads threads = new BatchThreads(this::run);

    /** As of the last time that a connection was borrowed, which each heartbeat does. */
    private volatile @Nullable SharedLettuceConnection shared;

    private volatile boolean mayBeShared = true;

    @Override
    public CompletableFuture<List<Reply>> send(List<Request> requests) {
        return threads.send(requests);
    }

    @Override
    public CompletableFuture<List<Reply>> sendBatch(List<Request> requests) {
        SharedLettuceConnection lettuce = shared;
        boolean oneLoadedScript =
                requests.size() == 1 && requests.get(0).command().equals("EVALSHA");
        if (lettuce == null || !oneLoadedScript || !lettuce.isOpen() || threads.isClosed()) {
            return send(requests);
        }
        return threads.follow(
                CompletableFuture.completedFuture(requests.get(0)).thenCompose(lettuce::evalSha),
                (values, failure) ->
                        List.of(failure == null ? Reply.of(values) : refusalIn(new CompletionException(failure))));
    }

    @Override
    public boolean isOwnSocket() {
        return false;
    }

    @Override
    public void close() {
        threads.close();
    }

    /** A connection each time, so that a pool gets it back and a refreshed factory is followed. */
    private List<Reply> run(List<Request> requests) {
        try (BorrowedConnection connection = new BorrowedConnection(factory, nodeSlot.getAsInt())) {
            noteWhetherShared(connection.connection);
            List<Reply> replies = new ArrayList<>(requests.size());
            for (Request request : requests) {
                replies.add(run(connection, request));
            }
            return replies;
        }
    }

    private void noteWhetherShared(RedisConnection borrowed) {
        SharedLettuceConnection known = shared;
        if (!mayBeShared
                || FactoryClient.of(borrowed) != FactoryClient.LETTUCE
                || !SharedLettuceConnection.isPromised(factory, borrowed)) {
            shared = null;
        } else if (known == null || !known.isBehind(borrowed)) {
            SharedLettuceConnection found = SharedLettuceConnection.behind(factory, borrowed);
            shared = found;
            mayBeShared = found != null; // A pool is not asked for two at once again.
        }
    }

    private Reply run(BorrowedConnection redis, Request request) {
        return switch (request.command()) {
            case "EVAL", "EVALSHA" -> script(redis, request);
            case "INFO" -> info(redis, Reply.asText(request.arguments().get(0)));
            default ->
                RoutedCommand.run(names.recoveryRecord(nodeSlot.getAsInt()), request, routed -> script(redis, routed));
        };
    }

    /** It is asked for only where scripts may not call it. Yields a line for each field. */
    private static Reply info(BorrowedConnection redis, String section) {
        try {
            Object fields = redis.call(connection -> connection.serverCommands().info(section));
            return Reply.of(
                    fields instanceof Map<?, ?> map
                            ? map.entrySet().stream()
                                    .map(field -> field.getKey() + ":" + field.getValue())
                                    .toList()
                            : List.of());
        } catch (RuntimeException e) {
            return refusalIn(e);
        }
    }

    /** Throws the failure again unless it is Redis's own. */
    private static Reply refusalIn(RuntimeException failure) {
        String reason = ADDED_BY_CLIENT.matcher(Errors.reason(failure)).replaceFirst("");
        if (ERROR_REPLY.matcher(reason).find() || Reply.crossesSlots(reason)) {
            return Reply.failed(reason);
        }
        throw failure;
    }

    private Reply script(BorrowedConnection redis, Request request) {
        if (threads.isClosed()) {
            throw BatchThreads.givenUp();
        }
        List<byte[]> all = request.arguments();
        int keys = (int) Reply.asNumber(all.get(1));
        byte[][] rest = all.subList(2, all.size()).toArray(byte[][]::new);
        try {
            return Reply.of(redis.call(connection -> request.command().equals("EVAL")
                    ? connection.scriptingCommands().<List<?>>eval(all.get(0), ReturnType.MULTI, keys, rest)
                    : connection
                            .scriptingCommands()
                            .<List<?>>evalSha(Reply.asText(all.get(0)), ReturnType.MULTI, keys, rest)));
        } catch (RuntimeException e) {
            return refusalIn(e);
        }
    }
}

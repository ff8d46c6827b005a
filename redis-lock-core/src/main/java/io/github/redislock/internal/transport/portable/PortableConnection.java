package io.github.redislock.internal.transport.portable;

import io.github.redislock.LockUnavailableException;
import io.github.redislock.internal.transport.redis.Connection;
import io.github.redislock.internal.transport.redis.Errors;
import io.github.redislock.internal.transport.redis.KeyNames;
import io.github.redislock.internal.transport.redis.Reply;
import io.github.redislock.internal.transport.redis.Request;
import io.github.redislock.internal.transport.redis.Script;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntSupplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.ReturnType;

/**
 * Sends requests through a factory, on threads of its own, so that no caller's interrupt, pipeline or transaction
 * touches them. Every request goes as a script: only those are sure to reach a primary, and in a Cluster the one
 * that has their key.
 */
@RequiredArgsConstructor
final class PortableConnection implements Connection {

    private static final Script COMMAND = new Script(Script.read(PortableConnection.class, "command"));

    /** Redis starts an error with a word in capitals. A client's own exception does not. */
    private static final Pattern ERROR_REPLY = Pattern.compile("^[A-Z]{3,} ");

    /** Redisson adds the command's arguments, which could pass for a part of the error. */
    private static final Pattern ADDED_BY_CLIENT = Pattern.compile("\\.? channel: .*", Pattern.DOTALL);

    private static final Pattern DENIED_IN_SCRIPT =
            Pattern.compile("can't run this command|ACL failure|Unknown Redis command");

    /** Enough to find each primary of any but a very large Cluster. */
    private static final int SCAN_ROUTES = 64;

    private final RedisConnectionFactory factory;
    private final KeyNames names;

    /** Gives a hash slot of the Cluster node that this stands for. Null if it stands for all that is behind the factory. */
    private final @Nullable IntSupplier nodeSlot;

    private final BatchThreads threads = new BatchThreads(this::run);

    /** A key on each server, as the last scan found them. */
    private volatile List<byte[]> servers = List.of();

    @Override
    public CompletableFuture<List<Reply>> send(List<Request> requests) {
        return threads.send(requests);
    }

    @Override
    public CompletableFuture<List<Reply>> sendAside(Request request) {
        return threads.sendAside(request);
    }

    @Override
    public boolean mayResend() {
        return true;
    }

    @Override
    public void close() {
        threads.close();
    }

    /** A connection for each batch, so that a pool gets it back and a refreshed factory is followed. */
    private List<Reply> run(List<Request> requests) {
        try (BorrowedConnection connection = new BorrowedConnection(factory, slot())) {
            return requests.stream().map(request -> run(connection, request)).toList();
        }
    }

    private Reply run(BorrowedConnection redis, Request request) {
        return switch (request.command()) {
            case "EVAL", "EVALSHA" -> script(redis, request);
            case "SCAN" -> nodeSlot == null ? scan(redis, request) : command(redis, route(), request);
            default -> command(redis, route(), request);
        };
    }

    private byte[] route() {
        return names.recoveryRecord(slot());
    }

    private int slot() {
        return nodeSlot == null ? 0 : nodeSlot.getAsInt();
    }

    private Reply script(BorrowedConnection redis, Request request) {
        if (threads.isClosed()) {
            throw new LockUnavailableException("the connection was given up");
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
            String reason = ADDED_BY_CLIENT.matcher(Errors.reason(e)).replaceFirst("");
            if (ERROR_REPLY.matcher(reason).find() || Reply.crossesSlots(reason)) {
                return Reply.failed(reason);
            }
            throw e;
        }
    }

    private Reply command(BorrowedConnection redis, byte[] route, Request request) {
        Reply reply = script(
                redis,
                COMMAND.eval(
                        List.of(route),
                        Stream.concat(Stream.of(request.command()), request.arguments().stream())
                                .toArray()));
        if (reply.error() != null) {
            return reply;
        } else if (reply.number(0) == 0) {
            return Reply.failed((DENIED_IN_SCRIPT.matcher(reply.text(1)).find() ? "NOPERM " : "") + reply.text(1));
        }
        return Reply.of(reply.values().size() > 1 ? reply.values().get(1) : null);
    }

    /** Scans one server after another. The cursor is the server's number, a colon, and that server's own cursor. */
    private Reply scan(BorrowedConnection redis, Request request) {
        String cursor = Reply.asText(request.arguments().get(0));
        if (cursor.equals("0")) {
            servers = findServers(redis);
            cursor = "0:0";
        }
        int server = Integer.parseInt(cursor.substring(0, cursor.indexOf(':')));
        List<byte[]> arguments = new ArrayList<>(request.arguments());
        arguments.set(0, Request.bytes(cursor.substring(cursor.indexOf(':') + 1)));
        Reply page = command(redis, servers.get(server), new Request("SCAN", arguments));
        if (page.error() != null) {
            return page;
        }
        int nextServer = page.text(0).equals("0") ? server + 1 : server;
        return Reply.of(List.of(
                nextServer == servers.size() ? "0" : nextServer + ":" + page.text(0),
                page.values().get(1)));
    }

    private List<byte[]> findServers(BorrowedConnection redis) {
        Map<String, byte[]> byRun = new TreeMap<>();
        for (int i = 0; i < SCAN_ROUTES; i++) {
            byte[] route = names.recoveryRecord(i * (ClusterSlotHashUtil.SLOT_COUNT / SCAN_ROUTES));
            Reply info = command(redis, route, Request.of("INFO", "server"));
            byRun.putIfAbsent(
                    info.denied()
                            ? "route " + i
                            : info.orThrow()
                                    .text(0)
                                    .lines()
                                    .filter(line -> line.startsWith("run_id:"))
                                    .findAny()
                                    .orElse(""),
                    route);
        }
        return List.copyOf(byRun.values());
    }
}

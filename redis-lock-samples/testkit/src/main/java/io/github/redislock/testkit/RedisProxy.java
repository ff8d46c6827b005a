package io.github.redislock.testkit;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/**
 * A proxy on loopback that speaks RESP2, as those of managed services do. It keeps its clients' connections when a
 * server restarts, routes each command by its first key, and lets a test change what is answered.
 */
public final class RedisProxy implements AutoCloseable {

    private static final Set<String> KEYED = Set.of("GET", "SET", "DEL", "EXISTS", "ZCARD");

    private final ServerSocket listener = RedisServer.listenOnFreePort();
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
    private final List<RedisServer> servers;

    private volatile Function<List<String>, Optional<String>> answers = command -> Optional.empty();
    private volatile UnaryOperator<List<String>> alteration = UnaryOperator.identity();
    private volatile BiFunction<List<String>, String, String> rewriter = (command, reply) -> reply;

    public RedisProxy(RedisServer... servers) {
        this.servers = List.of(servers);
        Threads.inThread(() -> {
            while (!listener.isClosed()) {
                Socket client = track(listener.accept());
                Threads.inThread(() -> serve(client));
            }
            return listener;
        });
    }

    public int port() {
        return listener.getLocalPort();
    }

    /** Gives its own reply, in RESP, to the commands for which the function has one. */
    public void answer(Function<List<String>, Optional<String>> function) {
        answers = function;
    }

    /** Changes commands on their way to the server. */
    public void alter(UnaryOperator<List<String>> function) {
        alteration = function;
    }

    /** Changes the server's replies, which the function is given in RESP with their commands. */
    public void rewrite(BiFunction<List<String>, String, String> function) {
        rewriter = function;
    }

    /** Returns the keys that a command declares. */
    public static List<String> keysOf(List<String> command) {
        if (command.get(0).startsWith("EVAL")) {
            return command.subList(3, 3 + Integer.parseInt(command.get(2)));
        }
        return KEYED.contains(command.get(0)) ? command.subList(1, 2) : List.of();
    }

    @Override
    public void close() throws IOException {
        listener.close();
        for (Socket socket : sockets) {
            socket.close();
        }
    }

    private Socket serve(Socket client) throws IOException {
        Map<RedisServer, Upstream> upstreams = new HashMap<>();
        try (client) {
            InputStream in = new BufferedInputStream(client.getInputStream());
            while (!client.isClosed()) {
                List<String> command = ((List<?>) Resp.read(in, ISO_8859_1))
                        .stream().map(String.class::cast).toList();
                Optional<String> own = command.get(0).equals("HELLO") && command.contains("3")
                        ? Optional.of("-NOPROTO unsupported protocol version\r\n")
                        : answers.apply(command);
                String reply =
                        own.orElseGet(() -> rewriter.apply(command, forward(alteration.apply(command), upstreams)));
                client.getOutputStream().write(reply.getBytes(ISO_8859_1));
                if (own.isEmpty() && command.get(0).equals("SUBSCRIBE") && reply.startsWith("*")) {
                    requireNonNull(upstreams.get(servers.get(0))).in().transferTo(client.getOutputStream());
                    break;
                }
            }
        } finally {
            for (Upstream upstream : upstreams.values()) {
                upstream.in().close();
            }
        }
        return client;
    }

    private record Upstream(InputStream in, OutputStream out) {}

    /** Tries twice, so that a client never hears that the server was away, unless it still is. */
    private String forward(List<String> command, Map<RedisServer, Upstream> upstreams) {
        int hash = keysOf(command).stream().findFirst().map(String::hashCode).orElse(0);
        RedisServer server = servers.get(Math.floorMod(hash, servers.size()));
        for (int attempt = 0; attempt < 2; attempt++) {
            try {
                Upstream upstream = upstreams.get(server);
                if (upstream == null) {
                    Socket socket = track(new Socket(InetAddress.getLoopbackAddress(), server.port()));
                    upstream = new Upstream(new BufferedInputStream(socket.getInputStream()), socket.getOutputStream());
                    upstreams.put(server, upstream);
                }
                upstream.out().write(Resp.encode(ISO_8859_1, command.toArray()));
                return Resp.readRaw(upstream.in());
            } catch (IOException away) {
                upstreams.remove(server);
            }
        }
        return "-ERR upstream failure\r\n";
    }

    private Socket track(Socket socket) throws IOException {
        socket.setTcpNoDelay(true);
        sockets.removeIf(Socket::isClosed);
        sockets.add(socket);
        return socket;
    }
}

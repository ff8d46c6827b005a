package io.github.redislock.testkit;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.SocketTimeoutException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import redis.embedded.core.ExecutableProvider;

/**
 * One Redis process: {@code redis-server} on the PATH, else the embedded binary. With
 * {@code -Dredis.server=/path/to/valkey-server} it is that program instead, with {@code -Dredis.image=redis:7.2} a
 * container, and with {@code -Dredis.embedded} always the embedded binary.
 */
public final class RedisServer implements AutoCloseable {

    record Running(Runnable kill, Consumer<String> signal) {

        static final Running NOT = new Running(() -> {}, signal -> {});
    }

    public static final String HOST = "127.0.0.1";

    private static final String PROGRAM = System.getProperty("redis.server", "");
    private static final String IMAGE = System.getProperty("redis.image", "");
    private static final AtomicInteger NEXT_PORT = new AtomicInteger(new Random().nextInt(10_000));
    private static final Set<RedisServer> OPEN = ConcurrentHashMap.newKeySet();
    private static @Nullable Path executable;

    static {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> OPEN.forEach(RedisServer::close)));
    }

    private final int port = freePort();
    private final Path directory;
    private final List<String> configuration = new ArrayList<>();
    private final boolean sentinel;
    private final Map<String, String> environment;
    private Running running = Running.NOT;
    private boolean wasLoading;

    private RedisServer(boolean sentinel, Map<String, String> environment, String... settings) {
        this.environment = environment;
        this.sentinel = sentinel;
        this.directory = Io.get(() -> Files.createTempDirectory("redis-lock-"));
        configuration.addAll(List.of("bind " + HOST, "port " + port, "dir '" + directory + "'"));
        if (!sentinel) {
            configuration.addAll(List.of("save ''", "repl-diskless-sync no"));
        }
        configuration.addAll(List.of(settings));
        OPEN.add(this);
        launch();
    }

    /** Starts a server with these lines added to its configuration, and returns once it answers. */
    public static RedisServer start(String... settings) {
        return new RedisServer(false, Map.of(), settings);
    }

    public static RedisServer start(ServerClock clock) {
        return new RedisServer(false, clock.environment());
    }

    public static RedisServer sentinel(String... settings) {
        return new RedisServer(true, Map.of(), settings);
    }

    /** Returns a port below the ephemeral range, so that no client takes it during a restart. So is its Cluster bus. */
    public static synchronized int freePort() {
        for (int tries = 0; tries < 1000; tries++) {
            int port = nextPort();
            if (isFree(port) && isFree(port + 10_000)) {
                return port;
            }
        }
        throw new IllegalStateException("No free port");
    }

    /** Binds a port of the same range in one step, since one that was found free can be in use a moment later. */
    public static ServerSocket listenOnFreePort() {
        IOException last = null;
        for (int tries = 0; tries < 1000; tries++) {
            try {
                return new ServerSocket(nextPort(), 128, InetAddress.getLoopbackAddress());
            } catch (IOException inUse) {
                last = inUse;
            }
        }
        throw new IllegalStateException("No free port", last);
    }

    private static int nextPort() {
        return 12_000 + NEXT_PORT.getAndIncrement() % 10_000;
    }

    public int port() {
        return port;
    }

    /** Sends one command on a new connection. An error reply is thrown. */
    public Object call(Object... command) {
        return Resp.call(port, UTF_8, command);
    }

    /** Adds a user with that password and rules. Redis 6.0 has no rules for channels, and allows them all. */
    public void addUser(String name, String password, String... rules) {
        boolean hasChannels = isAtLeast(6, 2);
        call(Stream.concat(
                        Stream.of("ACL", "SETUSER", name, "on", ">" + password),
                        Stream.of(rules)
                                .filter(rule -> hasChannels || !(rule.startsWith("&") || rule.equals("resetchannels"))))
                .toArray());
    }

    public String info(String field) {
        Matcher match =
                Pattern.compile("(?m)^" + Pattern.quote(field) + ":(.*)$").matcher(infoText("ALL"));
        return match.find() ? match.group(1) : "";
    }

    /** Tells whether it reports this version of Redis or a later one. */
    public boolean isAtLeast(int major, int minor) {
        int[] version = Pattern.compile("\\.")
                .splitAsStream(info("redis_version"))
                .limit(2)
                .mapToInt(Integer::parseInt)
                .toArray();
        return Arrays.compare(version, new int[] {major, minor}) >= 0;
    }

    /** Sentinel closes every client's connection when it changes a server's role, so a question that is cut off is repeated. */
    private String infoText(String section) {
        try {
            return call("INFO", section).toString();
        } catch (UncheckedIOException failure) {
            if (failure.getCause() instanceof SocketTimeoutException) {
                throw failure;
            }
            return call("INFO", section).toString();
        }
    }

    /** Counts the calls of a command since the server started, those made by scripts included. */
    public long calls(String command) {
        String stats = info("cmdstat_" + command);
        return stats.isEmpty() ? 0 : Long.parseLong(stats.substring("calls=".length(), stats.indexOf(',')));
    }

    public double cpuSeconds() {
        return Double.parseDouble(info("used_cpu_user")) + Double.parseDouble(info("used_cpu_sys"));
    }

    public long scriptCalls() {
        return calls("evalsha") + calls("eval");
    }

    public int onlineReplicas() {
        return (int) infoText("replication")
                .lines()
                .filter(line -> line.contains("state=online"))
                .count();
    }

    /** Moves the keys of a Cluster slot. They go through this class because helper keys are not valid text. */
    public void migrateSlot(long slot, RedisServer target) {
        for (Object key : (List<?>) Resp.call(port, ISO_8859_1, "CLUSTER", "GETKEYSINSLOT", slot, 1000)) {
            Resp.call(port, ISO_8859_1, "MIGRATE", HOST, target.port, key, 0, 5000, "REPLACE");
        }
    }

    /** Freezes it, with its connections open. */
    public void pause() {
        running.signal().accept("STOP");
    }

    public void resume() {
        running.signal().accept("CONT");
    }

    /** Adds a line to its configuration for the next launch. */
    public void reconfigure(String setting) {
        configuration.add(setting);
    }

    /** Tells whether a launch ever took so long that clients were told to wait. */
    public boolean wasLoading() {
        return wasLoading;
    }

    public void kill() {
        running.kill().run();
        running = Running.NOT;
    }

    /** Kills the server and starts it again on the same port, empty. */
    public void restart() {
        kill();
        Io.get(() -> Files.deleteIfExists(directory.resolve("dump.rdb")));
        launch();
    }

    /** Kills the server and starts it again from the snapshot that it last saved. */
    public void restartFromSnapshot() {
        kill();
        launch();
    }

    /** Starts a killed server again, with whatever snapshot it had saved. */
    public void launch() {
        Path file = Io.get(() -> Files.write(
                directory.resolve("redis.conf"), configuration, StandardOpenOption.CREATE, StandardOpenOption.APPEND));
        configuration.clear(); // The file is kept, since Sentinel records a server's role there.
        List<String> arguments = sentinel ? List.of(file.toString(), "--sentinel") : List.of(file.toString());
        Path log = directory.resolve("redis.log");
        if (IMAGE.isEmpty()) {
            List<String> command = new ArrayList<>(arguments);
            command.add(0, executable().toString());
            ProcessBuilder builder =
                    new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile());
            builder.environment().putAll(environment);
            Process started = Io.get(builder::start);
            running = new Running(
                    () -> started.destroyForcibly().onExit().join(), signal -> Signals.send(signal, started));
        } else {
            running = Containers.start(IMAGE, directory, arguments);
        }
        for (int tries = 0; !answers(); tries++) {
            if (tries == 2000) {
                throw new IllegalStateException("Redis did not start: " + Io.get(() -> Files.readString(log)));
            }
            LockSupport.parkNanos(5_000_000);
        }
    }

    @Override
    public void close() {
        if (OPEN.remove(this)) {
            kill();
            Io.deleteTree(directory);
        }
    }

    private boolean answers() {
        try {
            call("PING");
            return true;
        } catch (UncheckedIOException notYet) {
            return false;
        } catch (IllegalStateException errorReply) {
            boolean loading = String.valueOf(errorReply.getMessage()).startsWith("LOADING");
            wasLoading |= loading;
            return !loading;
        }
    }

    private static boolean isFree(int port) {
        try (ServerSocket probe = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
            return probe.isBound();
        } catch (IOException inUse) {
            return false;
        }
    }

    /** Returns the program that tests use, unless that is the embedded one or a container. */
    static Optional<Path> installed() {
        if (!IMAGE.isEmpty() || Boolean.getBoolean("redis.embedded")) {
            return Optional.empty();
        }
        // A wrong path must fail, or a run would pass on another server than the one that was asked for.
        return PROGRAM.isEmpty() ? Programs.find("redis-server") : Optional.of(Path.of(PROGRAM));
    }

    private static synchronized Path executable() {
        if (executable == null) {
            executable = installed()
                    .orElseGet(() -> Io.get(() ->
                            ExecutableProvider.newJarResourceProvider().get().toPath()));
        }
        return executable;
    }
}

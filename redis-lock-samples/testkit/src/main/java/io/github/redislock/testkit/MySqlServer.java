package io.github.redislock.testkit;

import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A MariaDB or MySQL server on loopback, with the user {@code root}, no password and no database. It ends with the JVM.
 * {@code -Dmysql.server} names the program, which is otherwise the {@code mariadbd} that is installed.
 */
public final class MySqlServer {

    private final int port = RedisServer.freePort();

    private MySqlServer(Path program) {
        Path directory = Io.get(() -> Files.createTempDirectory("redis-lock-mysql-"));
        Path data = Io.get(() -> Files.createDirectory(directory.resolve("data")));
        List<String> common =
                List.of("--no-defaults", "--datadir=" + data, "--user=" + System.getProperty("user.name"));
        boolean maria = program.getFileName().toString().startsWith("maria");
        Process setUp = maria
                ? start(
                        directory,
                        installed("mariadb-install-db").orElseThrow(),
                        common,
                        "--auth-root-authentication-method=normal",
                        "--skip-test-db")
                : start(directory, program, common, "--initialize-insecure");
        if (setUp.onExit().join().exitValue() != 0) {
            throw new IllegalStateException(
                    "Could not set " + program + " up: " + Io.get(() -> Files.readString(directory.resolve("log"))));
        }
        Process server = start(
                directory,
                program,
                common,
                "--port=" + port,
                "--bind-address=" + RedisServer.HOST,
                "--socket=" + directory.resolve("socket"),
                "--loose-mysqlx=OFF",
                "--secure-file-priv=" + data,
                "--innodb-flush-log-at-trx-commit=0");
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            server.destroyForcibly().onExit().join();
            Io.deleteTree(directory);
        }));
        Conditions.eventually(this::greets);
    }

    public static Optional<MySqlServer> startIfInstalled() {
        return Optional.ofNullable(System.getProperty("mysql.server"))
                .map(Path::of)
                .or(() -> installed("mariadbd"))
                .map(MySqlServer::new);
    }

    public int port() {
        return port;
    }

    private boolean greets() {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            return socket.getInputStream().read() >= 0;
        } catch (IOException notYet) {
            return false;
        }
    }

    private static Optional<Path> installed(String name) {
        return Pattern.compile(File.pathSeparator)
                .splitAsStream(System.getenv().getOrDefault("PATH", "") + File.pathSeparator + "/usr/sbin")
                .map(folder -> Path.of(folder, name))
                .filter(Files::isExecutable)
                .findFirst();
    }

    private static Process start(Path directory, Path program, List<String> common, String... options) {
        List<String> command = Stream.of(List.of(program.toString()), common, List.of(options))
                .flatMap(List::stream)
                .toList();
        return Io.get(new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(directory.resolve("log").toFile())::start);
    }
}

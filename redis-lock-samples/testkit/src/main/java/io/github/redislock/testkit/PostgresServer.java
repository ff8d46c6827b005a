package io.github.redislock.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A PostgreSQL server on loopback, with the user {@code postgres} and no password. It ends with the JVM. */
public final class PostgresServer {

    private static final boolean ROOT = "root".equals(System.getProperty("user.name"));

    private final Path programs;
    private final Path data;
    private final int port = RedisServer.freePort();

    private PostgresServer(Path programs) {
        this.programs = programs;
        Path directory = Io.get(() -> Files.createTempDirectory("redis-lock-postgres-"));
        this.data = directory.resolve("data");
        if (ROOT) { // PostgreSQL refuses to run as root.
            Io.get(() -> Files.setOwner(
                    directory,
                    FileSystems.getDefault().getUserPrincipalLookupService().lookupPrincipalByName("postgres")));
        }
        run("initdb", "--no-sync", "--auth=trust", "--username=postgres");
        String settings = "-p " + port + " -h " + RedisServer.HOST + " -k '' -c fsync=off";
        run("pg_ctl", "start", "--wait", "--log=" + directory.resolve("log"), "--options=" + settings);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            run("pg_ctl", "stop", "--mode=immediate");
            Io.deleteTree(directory);
        }));
    }

    /** Starts one if PostgreSQL is on the PATH, or where Debian puts it. */
    public static Optional<PostgresServer> startIfInstalled() {
        Stream<Path> path = Pattern.compile(File.pathSeparator)
                .splitAsStream(System.getenv().getOrDefault("PATH", ""))
                .map(Path::of);
        Stream<Path> debian = Stream.ofNullable(new File("/usr/lib/postgresql").listFiles())
                .flatMap(Stream::of)
                .map(version -> version.toPath().resolve("bin"));
        return Stream.concat(path, debian)
                .filter(folder -> Files.isExecutable(folder.resolve("initdb")))
                .findFirst()
                .map(PostgresServer::new);
    }

    public int port() {
        return port;
    }

    private void run(String program, String... arguments) {
        List<String> command = new ArrayList<>(ROOT ? List.of("runuser", "-u", "postgres", "--") : List.of());
        command.addAll(List.of(programs.resolve(program).toString(), "--pgdata=" + data));
        command.addAll(List.of(arguments));
        Process process = Io.get(new ProcessBuilder(command)
                .directory(data.resolveSibling(".").toFile())
                .redirectErrorStream(true)::start);
        String output = new String(Io.get(process.getInputStream()::readAllBytes), UTF_8);
        if (process.onExit().join().exitValue() != 0) {
            throw new IllegalStateException(program + " failed: " + output);
        }
    }
}

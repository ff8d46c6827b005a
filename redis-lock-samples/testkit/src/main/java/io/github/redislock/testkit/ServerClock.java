package io.github.redislock.testkit;

import static java.util.Objects.requireNonNull;

import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Map;

/**
 * A time of day that a test can move, for a server that it is given to. It needs Linux, a C compiler and an installed
 * Redis: some of the embedded binaries are statically linked, so nothing can be preloaded into them.
 */
public final class ServerClock implements AutoCloseable {

    private final Path directory = Io.get(() -> Files.createTempDirectory("redis-lock-clock-"));
    private final Path library = directory.resolve("clock.so");
    private final Path millis = directory.resolve("millis");

    public ServerClock() {
        setAhead(Duration.ZERO);
        Path source = directory.resolve("clock.c");
        Io.get(() -> {
            try (InputStream text = ServerClock.class.getResourceAsStream("clock.c")) {
                return Files.copy(requireNonNull(text), source);
            }
        });
        Process compiler =
                Io.get(() -> new ProcessBuilder("cc", "-shared", "-fPIC", "-o", "" + library, "" + source).start());
        if (compiler.onExit().join().exitValue() != 0) {
            throw new IllegalStateException("Could not compile clock.c");
        }
    }

    public static boolean isAvailable() {
        return System.getProperty("os.name").equals("Linux")
                && RedisServer.installed().isPresent()
                && Files.isExecutable(Path.of("/usr/bin/cc"));
    }

    public void setAhead(Duration by) {
        Io.get(() -> {
            // In place, since the server has the file mapped.
            try (FileChannel file = FileChannel.open(millis, StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
                return file.write(
                        ByteBuffer.allocate(8).order(ByteOrder.nativeOrder()).putLong(0, by.toMillis()));
            }
        });
    }

    Map<String, String> environment() {
        return Map.of("LD_PRELOAD", library.toString(), "CLOCK_FILE", millis.toString());
    }

    @Override
    public void close() {
        Io.deleteTree(directory);
    }
}

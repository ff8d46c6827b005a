package io.github.redislock.testkit;

import static io.github.redislock.testkit.Threads.inThread;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.File;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Another JVM on this one's class path. It should call {@link #exitWithParent}, so that it can never be left behind. */
public final class ChildJvm implements AutoCloseable {

    private final Process process;
    private final CompletableFuture<Void> outputRead;

    /**
     * Starts it.
     *
     * @param arguments JVM options, then the main class, then its arguments
     * @param output is given each line that it prints
     */
    public ChildJvm(List<String> arguments, Consumer<String> output) {
        List<String> command = new ArrayList<>(arguments);
        command.add(0, Path.of(System.getProperty("java.home"), "bin", "java").toString());
        ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
        builder.environment().put("CLASSPATH", classPath());
        Process started = Io.get(builder::start);
        this.process = started;
        this.outputRead = inThread(() -> {
                    try (BufferedReader lines = started.inputReader(UTF_8)) {
                        lines.lines().forEach(output);
                    }
                    return started;
                })
                .handle((done, failure) -> null);
    }

    /** Ends this JVM when its parent's end closes standard input. */
    public static void exitWithParent() {
        inThread(() -> System.in.readAllBytes())
                .whenComplete((input, failure) -> Runtime.getRuntime().halt(1));
    }

    public boolean isAlive() {
        return process.isAlive();
    }

    public int awaitExit() {
        outputRead.join();
        return process.onExit().join().exitValue();
    }

    public void pause() {
        Signals.send("STOP", process);
    }

    public void resume() {
        Signals.send("CONT", process);
    }

    /** Kills it without warning. */
    @Override
    public void close() {
        process.toHandle().destroyForcibly();
        awaitExit();
    }

    /** Maven runs a sample inside its own JVM, where the class path is in a class loader and not in the property. */
    private static String classPath() {
        if (ChildJvm.class.getClassLoader() instanceof URLClassLoader loader) {
            return Stream.of(loader.getURLs())
                    .map(url -> Io.get(() -> Path.of(url.toURI()).toString()))
                    .collect(Collectors.joining(File.pathSeparator));
        }
        return System.getProperty("java.class.path");
    }
}

package io.github.redislock.benchmark;

import io.github.redislock.benchmark.recovery.Recovery;
import io.github.redislock.testkit.ChildJvm;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Runs the workloads, the scale checks and the recovery cases, each in a JVM of its own, and passes their output on. */
public final class Benchmark {

    private static final List<String> SWITCHES = List.of("quick", "rounds", "millis", "contenders", "cases", "clients");

    /** Stands in {@code -Dworkloads} for the recovery cases. */
    private static final String RECOVERY = "recovery";

    private Benchmark() {}

    public static void main(String[] arguments) throws IOException {
        Path folder = Files.createDirectories(Path.of(arguments[0]));
        boolean quick = Boolean.getBoolean("quick");
        List<String> named = Selection.names("workloads");
        List<String> shapes =
                named.stream().filter(name -> !name.equals(RECOVERY)).toList();
        if (named.isEmpty() || !shapes.isEmpty()) {
            run(Schedule.class, folder, "-Dworkloads=" + String.join(",", shapes));
            if (!quick && !Boolean.getBoolean("skipScale")) {
                run(Scale.class, folder);
            }
        }
        if (named.isEmpty() ? !quick : named.contains(RECOVERY)) {
            run(Recovery.class, folder, "-Dlogback.configurationFile=logback-recovery.xml", "-Dresults=" + folder);
        }
        System.out.println("Written to " + folder);
    }

    private static void run(Class<?> main, Path folder, String... options) {
        List<String> command = new ArrayList<>(List.of("-Xms1g", "-Xmx1g", "-XX:+UseG1GC"));
        command.addAll(List.of(options));
        SWITCHES.stream()
                .filter(System.getProperties()::containsKey)
                .forEach(name -> command.add("-D" + name + "=" + System.getProperty(name)));
        command.addAll(List.of(main.getName(), folder.toString()));
        Consumer<String> echo = System.out::println;
        try (ChildJvm jvm = new ChildJvm(command, echo)) {
            if (jvm.awaitExit() != 0) {
                throw new IllegalStateException(main.getSimpleName() + " failed");
            }
        }
    }
}

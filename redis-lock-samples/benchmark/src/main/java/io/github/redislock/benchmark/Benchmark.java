package io.github.redislock.benchmark;

import io.github.redislock.testkit.ChildJvm;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Runs the workloads and the scale checks, each in a JVM of its own, and passes their output on. */
public final class Benchmark {

    private static final List<String> SWITCHES = List.of("quick", "rounds", "millis", "workloads", "contenders");

    private Benchmark() {}

    public static void main(String[] arguments) throws IOException {
        Path folder = Files.createDirectories(Path.of(arguments[0]));
        run(Schedule.class, folder);
        if (!Boolean.getBoolean("quick") && !Boolean.getBoolean("skipScale")) {
            run(Scale.class, folder);
        }
        System.out.println("Written to " + folder);
    }

    private static void run(Class<?> main, Path folder) {
        List<String> command = new ArrayList<>(List.of("-Xms1g", "-Xmx1g", "-XX:+UseG1GC"));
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

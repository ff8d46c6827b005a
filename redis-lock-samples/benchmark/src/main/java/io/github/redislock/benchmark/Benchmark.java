package io.github.redislock.benchmark;

import io.github.redislock.testkit.ChildJvm;
import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.Relay;
import io.github.redislock.testkit.ServerGroup;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Runs every trial in turn, then the scale checks, and writes a table and a chart. */
public final class Benchmark {

    private static final int ROUNDS = Integer.getInteger("rounds", 3);
    private static final int WARM_UP = Integer.getInteger("warmup", 15);
    private static final int SECONDS_EACH = Integer.getInteger("seconds", 5);

    private record Usage(long calls, double cpuSeconds) {}

    private Benchmark() {}

    public static void main(String[] arguments) throws IOException {
        Set<Workload> workloads = selected("workloads", Workload.class);
        Set<Contender> contenders = selected("contenders", Contender.class);
        Path folder = Files.createDirectories(Path.of(arguments[0]));
        Map<Workload, Map<Contender, List<Result>>> results = new LinkedHashMap<>();
        try (RedisServer server = RedisServer.start();
                ServerGroup replicated = ServerGroup.replicated(1);
                Relay slowLink = new Relay(server.port())) {
            for (int round = 0; round < ROUNDS; round++) {
                for (Workload workload : workloads) {
                    RedisServer redis =
                            workload.replicated() ? replicated.servers().get(0) : server;
                    for (Contender contender : workload.contenders().stream()
                            .filter(contenders::contains)
                            .toList()) {
                        Result result = trial(workload, contender, redis, slowLink);
                        System.out.println(workload + " " + Report.row(contender, result));
                        results.computeIfAbsent(workload, k -> new LinkedHashMap<>())
                                .computeIfAbsent(contender, k -> new ArrayList<>())
                                .add(result);
                    }
                }
            }
            Files.writeString(folder.resolve("results.md"), Report.table(results));
            Files.writeString(folder.resolve("benchmark.svg"), Report.chart(results));
            if (!Boolean.getBoolean("skipScale")) {
                Files.writeString(folder.resolve("scale.md"), scale(server));
            }
        }
        System.out.println("Written to " + folder);
    }

    /** Returns those that the property names, or all if it is not set. An unknown name is refused. */
    private static <T extends Enum<T>> Set<T> selected(String property, Class<T> type) {
        String names = System.getProperty(property);
        return names == null
                ? EnumSet.allOf(type)
                : EnumSet.copyOf(Stream.of(names.toUpperCase(Locale.ROOT).split(","))
                        .map(name -> Enum.valueOf(type, name.strip()))
                        .toList());
    }

    private static Result trial(Workload workload, Contender contender, RedisServer redis, Relay slowLink) {
        redis.call("FLUSHALL");
        slowLink.delay(Duration.ZERO);
        int port = workload == Workload.HOT_SLOW ? slowLink.port() : redis.port();
        List<Usage> usage = new ArrayList<>();
        List<String> output = runJvm(
                List.of(
                        Trial.class.getName(),
                        workload.name(),
                        contender.name(),
                        "" + port,
                        "" + WARM_UP,
                        "" + SECONDS_EACH),
                line -> {
                    if (line.equals(Trial.WARM)) {
                        slowLink.delay(Duration.ofMillis(1));
                    } else if (line.equals(Trial.START) || line.equals(Trial.STOP)) {
                        usage.add(usage(redis, contender));
                    }
                });
        double[] figures = Stream.of(output.get(0).split(" "))
                .mapToDouble(Double::parseDouble)
                .toArray();
        double calls = (usage.get(1).calls() - usage.get(0).calls()) / figures[0];
        double cpu = (usage.get(1).cpuSeconds() - usage.get(0).cpuSeconds()) * 1e6 / figures[0];
        return new Result(figures[1], figures[2], figures[3], figures[4], calls, cpu, figures[5]);
    }

    /** Counts what clients send. Only the bare lock sends SET itself; for the others it is inside their scripts. */
    private static Usage usage(RedisServer redis, Contender contender) {
        long calls = redis.scriptCalls()
                + redis.calls("wait")
                + redis.calls("subscribe")
                + redis.calls("unsubscribe")
                + (contender == Contender.BARE ? redis.calls("set") : 0);
        return new Usage(calls, redis.cpuSeconds());
    }

    private static String scale(RedisServer server) {
        server.call("FLUSHALL");
        List<String> lines = runJvm(List.of(Scale.class.getName(), "" + server.port()), System.out::println);
        return String.join("\n", lines) + "\n";
    }

    /** Returns the JVM's result lines, and throws if it failed. */
    private static List<String> runJvm(List<String> arguments, Consumer<String> watcher) {
        List<String> lines = new CopyOnWriteArrayList<>();
        List<String> command =
                Stream.concat(Stream.of("-Xms1g", "-Xmx1g"), arguments.stream()).toList();
        try (ChildJvm jvm = new ChildJvm(command, watcher.andThen(lines::add))) {
            if (jvm.awaitExit() != 0) {
                throw new IllegalStateException(arguments + " failed:\n" + String.join("\n", lines));
            }
        }
        return lines.stream()
                .filter(line -> line.startsWith(Trial.RESULT))
                .map(line -> line.substring(Trial.RESULT.length()))
                .toList();
    }
}

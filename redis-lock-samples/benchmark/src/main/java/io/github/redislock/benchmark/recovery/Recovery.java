package io.github.redislock.benchmark.recovery;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.redislock.benchmark.Selection;
import io.github.redislock.testkit.ChildJvm;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.Collectors;
import lombok.extern.slf4j.Slf4j;
import org.springframework.core.NestedExceptionUtils;

/** Runs the selected cases one after another, and prints their tables. A case that fails does not stop the rest. */
@Slf4j
public final class Recovery {

    private static final int ROUNDS = Integer.getInteger("rounds", Boolean.getBoolean("quick") ? 1 : 3);

    private final Map<Case, String> rows = new ConcurrentSkipListMap<>();
    private volatile boolean failed;

    private Recovery() {}

    public static void main(String[] arguments) throws IOException {
        ChildJvm.exitWithParent();
        Recovery recovery = new Recovery();
        recovery.runAll(Selection.of("cases", Case.class));
        String tables = recovery.tables();
        System.out.print("\n" + tables);
        Files.writeString(Path.of(arguments[0], "recovery.md"), tables);
        System.exit(recovery.failed ? 1 : 0);
    }

    /** The long outage is nearly all waiting, so it runs beside the first cases, which are small. */
    private void runAll(Set<Case> cases) {
        CompletableFuture<Void> beside = cases.contains(Case.LONG_OUTAGE)
                ? CompletableFuture.runAsync(() -> run(Case.LONG_OUTAGE))
                : CompletableFuture.completedFuture(null);
        cases.stream().filter(each -> each != Case.LONG_OUTAGE).forEach(this::run);
        beside.join();
    }

    private void run(Case chosen) {
        log.info("Measuring {}", chosen);
        long start = System.nanoTime();
        String cells;
        try {
            cells = chosen.measurement.measure(ROUNDS);
        } catch (InterruptedException | RuntimeException e) {
            log.error("{} failed", chosen, e);
            failed = true;
            cells = "FAILED: " + NestedExceptionUtils.getMostSpecificCause(e);
        }
        String row = "| " + chosen.label + " | " + cells + " |";
        rows.put(chosen, row);
        System.out.println(row + " measured in " + NANOSECONDS.toSeconds(System.nanoTime() - start) + " s");
    }

    private String tables() {
        Map<String, String> bodies = new LinkedHashMap<>();
        rows.forEach((each, row) -> bodies.merge(each.measurement.heading(), row + "\n", String::concat));
        return bodies.entrySet().stream()
                .map(table -> table.getKey() + table.getValue() + "\n")
                .collect(Collectors.joining());
    }
}

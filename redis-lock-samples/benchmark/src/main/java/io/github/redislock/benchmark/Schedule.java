package io.github.redislock.benchmark;

import static java.util.Objects.requireNonNull;

import io.github.redislock.testkit.ChildJvm;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.springframework.core.NestedExceptionUtils;

/** Runs each workload. Its contenders take turns in short trials, so that a noisy moment hits them alike. */
final class Schedule {

    private static final boolean QUICK = Boolean.getBoolean("quick");
    private static final int ROUNDS = Integer.getInteger("rounds", QUICK ? 3 : 5);
    private static final Duration TRIAL = Duration.ofMillis(Integer.getInteger("millis", QUICK ? 700 : 2000));
    private static final Duration FIRST_WARM_UP = Duration.ofSeconds(QUICK ? 6 : 15);

    private final Set<Contender> wanted = Selection.of("contenders", Contender.class);
    private final Map<Contender, Set<Site.Deployment>> warmOn = new EnumMap<>(Contender.class);

    private Schedule() {}

    public static void main(String[] arguments) {
        ChildJvm.exitWithParent();
        int status = 1;
        try {
            Schedule session = new Schedule();
            Map<Workload, Map<Contender, Result>> results = new LinkedHashMap<>();
            for (Workload workload : Selection.of("workloads", Workload.class)) {
                if (workload.callers == Workload.Callers.VIRTUAL_THREADS
                        && Runtime.version().feature() < 21) {
                    System.out.println("Skipped, because it needs Java 21: " + workload.title);
                } else {
                    results.put(workload, session.run(workload));
                    System.out.print(Report.table(workload, requireNonNull(results.get(workload))));
                }
            }
            Files.writeString(Path.of(arguments[0], "results.md"), Report.tables(results));
            Files.writeString(Path.of(arguments[0], "benchmark.svg"), Report.chart(results));
            status = 0;
        } catch (Exception e) {
            System.out.println("FAILED " + e + ": " + NestedExceptionUtils.getMostSpecificCause(e));
        }
        System.exit(status);
    }

    private Map<Contender, Result> run(Workload workload) throws Exception {
        try (Site site = new Site(workload.deployment)) {
            Map<Contender, List<Locker>> clients = new LinkedHashMap<>();
            for (Contender contender :
                    workload.contenders.stream().filter(wanted::contains).toList()) {
                List<Locker> lockers = IntStream.range(0, workload.clients)
                        .mapToObj(client -> contender.connect(site, client))
                        .toList();
                clients.put(contender, lockers);
                // With no delays, or the compiler would see too few calls to finish its work.
                new Trial(workload, lockers, site, false).run(warmUp(contender, workload.deployment));
            }
            if (site.slowDown()) {
                for (List<Locker> lockers : clients.values()) {
                    new Trial(workload, lockers, site, false).run(TRIAL);
                }
            }
            Map<Contender, List<Result>> trials = new LinkedHashMap<>();
            for (int round = 0; round < ROUNDS; round++) {
                for (Map.Entry<Contender, List<Locker>> contender : clients.entrySet()) {
                    Result result = new Trial(workload, contender.getValue(), site, true).run(TRIAL);
                    trials.computeIfAbsent(contender.getKey(), unused -> new ArrayList<>())
                            .add(result);
                }
            }
            Map<Contender, Result> medians = new LinkedHashMap<>();
            trials.forEach((contender, all) -> medians.put(contender, Result.median(all)));
            return medians;
        }
    }

    /** Another deployment takes other branches, and the compiler then starts on much of the code again. */
    private Duration warmUp(Contender contender, Site.Deployment deployment) {
        Set<Site.Deployment> known = warmOn.computeIfAbsent(contender, unused -> EnumSet.noneOf(Site.Deployment.class));
        return known.add(deployment) && (known.size() == 1 || !deployment.isDistant()) ? FIRST_WARM_UP : TRIAL;
    }
}

package io.github.redislock.chaos;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code -Dchaos.faults} makes the run longer, and {@code -Dchaos.seed} picks other faults. */
@Isolated("takes both cores")
@Execution(ExecutionMode.SAME_THREAD)
@DisabledOnOs(value = OS.WINDOWS, disabledReason = "needs SIGSTOP")
class ChaosTest {

    @Test
    @Timeout(value = 24, unit = TimeUnit.HOURS)
    void noFaultBreaksAGuarantee() throws Exception {
        long seed = Long.getLong("chaos.seed", 1);
        Map<Fleet.Fault, Integer> suffered = new TreeMap<>();
        try (Fleet fleet = new Fleet(seed, false)) {
            Stream.concat(Stream.of(Fleet.Fault.values()), Stream.generate(fleet::anyFault))
                    .limit(Integer.getInteger("chaos.faults", 10))
                    .forEachOrdered(fault -> {
                        fleet.suffer(fault);
                        suffered.merge(fault, 1, Integer::sum);
                    });
            fleet.killWorkers();
            assertThat(fleet.longestTimeLeftMillis()).isLessThanOrEqualTo(Worker.LEASE.toMillis() + 1);
            assertThat(fleet.allKeysCanBeTaken()).isTrue();

            List<String> violations = fleet.history.violations();
            System.out.printf(
                    "Seed %d: %d acquisitions of a key under %s; %d stale writes refused; %d violations%n",
                    seed, fleet.history.size(), suffered, fleet.history.refusedWrites(), violations.size());
            assertThat(violations).isEmpty();
            assertThat(fleet.surprises).isEmpty();
        }
    }

    @Test
    void theCheckerCatchesALockThatIgnoresItsLease() throws Exception {
        try (Fleet fleet = new Fleet(1, true)) {
            // A pause may break another rule first, depending on where it catches the worker.
            Predicate<String> overlap = violation -> violation.startsWith("overlap");
            for (int faults = 0;
                    faults < 40 && fleet.history.violations().stream().noneMatch(overlap);
                    faults++) {
                fleet.suffer(Fleet.Fault.PAUSE);
            }
            assertThat(fleet.history.violations()).anyMatch(overlap);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "T k 1 5 1 10 20 0, T k 1 6 2 15 30 0, overlap",
        "T k 2 5 1 10 20 0, T k 1 6 2 15 30 0, overlap",
        "T k 1 5 1 10 20 0, T k 1 4 2 25 30 0, token",
        "T k 2 5 1 10 20 0, T k 2 4 12 15 30 0, token",
        "T k 1 5 1 10 20 40, T k 1 4 2 25 30 30, stale write"
    })
    void eachRuleCanFail(String first, String second, String violation) {
        History history = new History();
        history.add(Tenure.parse(first));
        history.add(Tenure.parse(second));
        assertThat(history.violations()).anyMatch(found -> found.startsWith(violation));
    }
}

package io.github.redislock.chaos;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** {@code -Dchaos.faults} and {@code -Dchaos.acquisitions} make the run longer, and {@code -Dchaos.seed} picks other faults. */
@Isolated("takes both cores")
@Execution(ExecutionMode.SAME_THREAD)
@DisabledOnOs(value = OS.WINDOWS, disabledReason = "needs SIGSTOP")
class ChaosTest {

    @ParameterizedTest
    @EnumSource
    @Timeout(value = 24, unit = TimeUnit.HOURS)
    void noFaultBreaksAGuarantee(Deployment deployment) throws Exception {
        long seed = Long.getLong("chaos.seed", 1);
        int faults = Integer.getInteger("chaos.faults", Fleet.Fault.values().length);
        int acquisitions = Integer.getInteger("chaos.acquisitions", 3000);
        try (Fleet fleet = new Fleet(deployment, seed, false)) {
            while (fleet.faults() < faults) {
                fleet.suffer(fleet.someFaults(faults - fleet.faults()));
                fleet.awaitAcquisitions((long) acquisitions * fleet.faults() / faults);
            }
            fleet.killWorkers();

            assertThat(fleet.longestTimeLeftMillis()).isLessThanOrEqualTo(Worker.LEASE.toMillis() + 1);
            assertThat(fleet.allKeysCanBeTaken()).isTrue();
            List<String> violations = fleet.history.violations();
            System.out.printf(
                    "%s, seed %d: %d acquisitions under %s; %d stale writes refused; %d violations%n",
                    deployment,
                    seed,
                    fleet.history.acquisitions(),
                    fleet.suffered,
                    fleet.history.refusedWrites(),
                    violations.size());
            if (!violations.isEmpty()) {
                fleet.timeline.forEach(System.out::println);
            }
            assertThat(violations).isEmpty();
            assertThat(fleet.surprises).isEmpty();
        }
    }

    @Test
    void theCheckerCatchesALockThatIgnoresItsLease() throws Exception {
        try (Fleet fleet = new Fleet(Deployment.SENTINEL, 1, true)) {
            // A pause may break another rule first, depending on where it catches the worker.
            Predicate<String> overlap = violation -> violation.startsWith("overlap");
            while (fleet.faults() < 40 && fleet.history.violations().stream().noneMatch(overlap)) {
                fleet.suffer(List.of(Fleet.Fault.PAUSE));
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

package io.github.redislock.internal.trust;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.EnumSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** {@code -Dsimulation.schedules} makes the run longer. */
@Isolated("takes a whole core")
@Execution(ExecutionMode.SAME_THREAD)
class TrustSimulationTest {

    /** Where the search starts for the rules that few schedules need. A change to the simulation moves these. */
    private static final Map<Rule, Long> RARE = Map.of(
            Rule.GRACE_OUTLASTS_STRAGGLERS, 9000L,
            Rule.RENEWALS_OUTLAST_STRAGGLERS, 80_000L,
            Rule.GRACE_STARTS_AT_THE_SWITCH, 22_000L,
            Rule.LOOK_OFTEN, 85_000L,
            Rule.INHERIT_A_FIRM_PROMISE, 9500L);

    @Test
    @Timeout(value = 24, unit = TimeUnit.HOURS)
    void noScheduleGivesTwoLeasesAndGrantsResume() {
        long schedules = Long.getLong("simulation.schedules", 10_000);

        assertThat(LongStream.range(0, schedules)
                        .boxed()
                        .flatMap(seed -> Simulation.run(seed, EnumSet.allOf(Rule.class)).stream())
                        .limit(10))
                .isEmpty();
    }

    @ParameterizedTest
    @EnumSource
    void eachRuleIsNeeded(Rule rule) {
        Set<Rule> others = EnumSet.complementOf(EnumSet.of(rule));
        long from = RARE.getOrDefault(rule, 0L);

        long seed = LongStream.range(from, from + 300_000)
                .filter(schedule -> Simulation.run(schedule, others).isPresent())
                .findFirst()
                .orElseThrow();

        assertThat(Simulation.run(seed, others)).get().asString().contains("two valid leases");
        assertThat(Simulation.run(seed, EnumSet.allOf(Rule.class))).isEmpty();
    }
}

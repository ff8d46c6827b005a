package io.github.redislock.chaos;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Conditions.throughout;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.ServerGroup;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * {@code -Dchaos.faults} and {@code -Dchaos.acquisitions} make the run longer, {@code -Dchaos.seed} picks other faults,
 * and {@code -Dchaos.deployment} picks one {@link Deployment}. {@code -Dchaos.timeline} prints the timeline of a run
 * that passes too. {@link Outages} defines a needless loss.
 */
@Isolated("takes both cores")
@Execution(ExecutionMode.SAME_THREAD)
@DisabledOnOs(value = OS.WINDOWS, disabledReason = "needs SIGSTOP")
class ChaosTest {

    static Stream<Deployment> deployments() {
        String only = System.getProperty("chaos.deployment", "");
        return only.isEmpty()
                ? Stream.of(Deployment.values())
                : Stream.of(Deployment.valueOf(only.toUpperCase(Locale.ROOT)));
    }

    @ParameterizedTest
    @MethodSource("deployments")
    @Timeout(value = 24, unit = TimeUnit.HOURS)
    @Tag("thorough")
    void noFaultBreaksAGuarantee(Deployment deployment) throws Exception {
        long began = System.nanoTime();
        long seed = Long.getLong("chaos.seed", 1);
        int faults = Integer.getInteger(
                "chaos.faults", Fleet.Fault.possibleOn(deployment).size());
        int acquisitions = Integer.getInteger("chaos.acquisitions", 3000);
        try (Fleet fleet = new Fleet(deployment, seed, Worker.Role.FOUNDER)) {
            while (fleet.faults() < faults) {
                fleet.suffer(fleet.someFaults(faults - fleet.faults()));
                fleet.awaitAcquisitions((long) acquisitions * fleet.faults() / faults);
            }
            fleet.killWorkers();

            List<String> violations = fleet.history.violations();
            List<Loss> needless =
                    fleet.losses.stream().filter(fleet.outages::isNeedless).toList();
            long outlasting = fleet.history.count(fleet.outages::wasOutlastedBy);
            for (Loss loss : needless) {
                String nearby = fleet.timeline.between(
                        loss.heldAt() - TimeUnit.SECONDS.toNanos(15), loss.toldAt() + TimeUnit.SECONDS.toNanos(3));
                System.out.printf("Needless: %s%n%s", loss, nearby);
            }
            if (!violations.isEmpty() || !fleet.surprises.isEmpty() || Boolean.getBoolean("chaos.timeline")) {
                System.out.printf("The whole timeline:%n%s", fleet.timeline);
            }
            System.out.printf(
                    "%s, seed %d, %d s: %d acquisitions under %d faults %s; %d grants by message; %d locks held across an outage; %d stale writes refused; %d leases lost, %d needlessly; %d violations%n",
                    deployment,
                    seed,
                    TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - began),
                    fleet.history.acquisitions(),
                    fleet.faults(),
                    fleet.suffered,
                    fleet.grantsByMessage(),
                    outlasting,
                    fleet.history.refusedWrites(),
                    fleet.losses.size(),
                    needless.size(),
                    violations.size());
            assertThat(violations).isEmpty();
            assertThat(needless).isEmpty();
            assertThat(fleet.surprises).isEmpty();
            assertThat(fleet.grantsByMessage()).isPositive();
            if (fleet.suffered.containsKey(Fleet.Fault.SNAPSHOT)) {
                assertThat(outlasting).isPositive();
            }
            assertThat(fleet.longestTimeLeftMillis()).isLessThanOrEqualTo(Profile.LONGEST_LEASE.toMillis() + 1);
            assertThat(fleet.allKeysCanBeTaken()).isTrue();
        }
    }

    @Test
    @Tag("thorough")
    void theCheckerCatchesALockThatIgnoresItsLease() throws Exception {
        try (Fleet fleet = new Fleet(Deployment.SENTINEL, 1, Worker.Role.BROKEN)) {
            // A pause may break another rule first, depending on where it catches the worker.
            Predicate<String> overlap = violation -> violation.startsWith("overlap");
            // Its leases are shorter than its profile says, so a pause that costs it one can be no excuse for that.
            while (fleet.faults() < 40
                    && (fleet.history.violations().stream().noneMatch(overlap)
                            || fleet.losses.stream().noneMatch(fleet.outages::isNeedless))) {
                fleet.suffer(List.of(Fleet.Fault.PAUSE));
            }
            assertThat(fleet.history.violations()).anyMatch(overlap);
            assertThat(fleet.losses).anyMatch(fleet.outages::isNeedless);
        }
    }

    /** A primary does so from the start of a planned failover until its replica has caught up, which can take seconds. */
    @Test
    void aPrimaryThatHoldsBackWritesDoesNotServe() throws Exception {
        try (ServerGroup group = ServerGroup.cluster(1, false);
                Probe probe = new Probe(group, new Outages(), new Timeline())) {
            RedisServer primary = group.servers().get(0);
            assumeTrue(primary.isAtLeast(6, 2), "older servers hold back every command");

            primary.call("CLIENT", "PAUSE", 60_000, "WRITE");
            long pausedAt = System.nanoTime();
            throughout(Duration.ofSeconds(1), () -> !probe.servedSince(pausedAt));

            primary.call("CLIENT", "UNPAUSE");
            eventually(() -> probe.servedSince(pausedAt));
        }
    }

    /** All times are in milliseconds. The lease is lost at 20,000, and the servers' outage begins at {@code outFrom}. */
    @ParameterizedTest
    @CsvSource({
        "DIRECT_LETTUCE, 0, 0, 1, false, true",
        "DIRECT_LETTUCE, 0, 13000, 18500, false, true",
        "DIRECT_LETTUCE, 0, 13000, 19500, false, false",
        "DIRECT_LETTUCE, 0, 15000, 25000, false, true",
        "DIRECT_LETTUCE, 16000, 13000, 19500, false, true",
        "DIRECT_LETTUCE, 0, 13000, 15500, true, true",
        "DIRECT_LETTUCE, 0, 13000, 16500, true, false",
        "DIRECT_JEDIS, 0, 18000, 18500, false, true",
        "DIRECT_JEDIS, 0, 18000, 19500, false, false",
        "PORTABLE_LETTUCE, 0, 13500, 25000, false, true",
        "PORTABLE_LETTUCE, 0, 12500, 25000, false, false"
    })
    void onlyALongEnoughOutageExcusesALoss(
            Profile holder, long askedAt, long outFrom, long outTo, boolean memberDead, boolean needless) {
        long milli = 1_000_000;
        Outages outages = new Outages();
        outages.serversOut(outFrom * milli, outTo * milli);
        if (memberDead) {
            outages.killed(Profile.PORTABLE_JEDIS, outFrom * milli);
        }
        Loss loss = new Loss(holder, askedAt * milli, 20_000 * milli, 20_000 * milli, "for the test");
        assertThat(outages.isNeedless(Loss.parse(loss.line()))).isEqualTo(needless);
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

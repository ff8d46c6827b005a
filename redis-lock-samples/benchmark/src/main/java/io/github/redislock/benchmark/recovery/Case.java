package io.github.redislock.benchmark.recovery;

import java.time.Duration;
import lombok.RequiredArgsConstructor;

/** The rows of the recovery tables. {@code -Dcases} selects among them. */
@RequiredArgsConstructor
@SuppressWarnings("ImmutableEnumChecker") // The measurements are records that only describe what to do.
enum Case {
    RESTART_4("Restart, 4 clients", Pause.of(Restart::quick, 4)),
    SENTINEL_4("Sentinel failover, 4 clients", Pause.of(SentinelFailover::new, 4)),
    CLUSTER_4("Cluster failover, 4 clients", Pause.of(ClusterFailover::new, 4)),
    RESTART_PORTABLE(
            "Restart, 4 clients, portable transport",
            Pause.of(Restart::quick, 4).portable()),
    SENTINEL_PORTABLE(
            "Sentinel failover, 4 clients, portable transport",
            Pause.of(SentinelFailover::new, 4).portable()),
    RESTART_CUT_OFF(
            "Restart, one of 4 clients cut off", Pause.of(Restart::quick, 4).withOneCutOff()),
    SENTINEL_CUT_OFF(
            "Sentinel failover, one of 4 clients cut off",
            Pause.of(SentinelFailover::new, 4).withOneCutOff()),
    RESTART_200("Restart, 200 clients", Pause.of(Restart::quick, 200)),
    SENTINEL_200("Sentinel failover, 200 clients", Pause.of(SentinelFailover::new, 200)),
    CLUSTER_200("Cluster failover, 200 clients", Pause.of(ClusterFailover::new, 200)),
    RESTART_100000(
            "Restart, 4 clients holding 100,000 locks",
            Pause.of(Restart::quick, 4).holding(100_000)),
    JOIN_4("Beside 4 clients", new Join(4)),
    JOIN_200("Beside 200 clients", new Join(200)),
    IDLE("200 idle clients", new Upkeep(200, false, false)),
    IN_USE("200 clients that hold leases", new Upkeep(200, true, false)),
    IDLE_TLS("200 idle clients, TLS", new Upkeep(200, false, true)),
    IN_USE_TLS("200 clients that hold leases, TLS", new Upkeep(200, true, true)),
    LONG_OUTAGE("An outage of a minute", new LongOutage(Duration.ofMinutes(1)));

    final String label;
    final Measurement measurement;
}

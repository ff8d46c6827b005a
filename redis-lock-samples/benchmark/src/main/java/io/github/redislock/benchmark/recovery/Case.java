package io.github.redislock.benchmark.recovery;

import io.github.redislock.LockSettings;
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
    RESTART_200("Restart, " + Fleet.LARGE + " clients", Pause.of(Restart::quick, Fleet.LARGE)),
    SENTINEL_200("Sentinel failover, " + Fleet.LARGE + " clients", Pause.of(SentinelFailover::new, Fleet.LARGE)),
    CLUSTER_200("Cluster failover, " + Fleet.LARGE + " clients", Pause.of(ClusterFailover::new, Fleet.LARGE)),
    RESTART_100000(
            "Restart, 4 clients holding 100,000 locks",
            Pause.of(Restart::quick, 4).holding(100_000)),
    RESTART_OURS("Restart, redis-lock", new Comparison(Library.OURS, Restart::quick)),
    RESTART_SI("Restart, Spring Integration", new Comparison(Library.SPRING_INTEGRATION, Restart::quick)),
    RESTART_REDISSON("Restart, Redisson", new Comparison(Library.REDISSON, Restart::quick)),
    SENTINEL_OURS("Sentinel failover, redis-lock", new Comparison(Library.OURS, SentinelFailover::new)),
    SENTINEL_SI(
            "Sentinel failover, Spring Integration", new Comparison(Library.SPRING_INTEGRATION, SentinelFailover::new)),
    SENTINEL_REDISSON("Sentinel failover, Redisson", new Comparison(Library.REDISSON, SentinelFailover::new)),
    CLUSTER_OURS("Cluster failover, redis-lock", new Comparison(Library.OURS, ClusterFailover::new)),
    CLUSTER_SI(
            "Cluster failover, Spring Integration", new Comparison(Library.SPRING_INTEGRATION, ClusterFailover::new)),
    CLUSTER_REDISSON("Cluster failover, Redisson", new Comparison(Library.REDISSON, ClusterFailover::new)),
    JOIN_4("Beside 4 clients", new Join(4)),
    JOIN_200("Beside " + Fleet.LARGE + " clients", new Join(Fleet.LARGE)),
    SHARE_10("10 keys, 3 clients", new Rebalance(3, 10)),
    SHARE_1000("1,000 keys, 20 clients", new Rebalance(20, 1000)),
    SATURATED("32 busy threads a core, 1,000 leases", new Saturation(32, 1000)),
    DIRECT_100("Direct transport, 100 ms", new Distance(LockSettings.Transport.DIRECT, 100)),
    DIRECT_300("Direct transport, 300 ms", new Distance(LockSettings.Transport.DIRECT, 300)),
    PORTABLE_100("Portable transport, 100 ms", new Distance(LockSettings.Transport.PORTABLE, 100)),
    PORTABLE_300("Portable transport, 300 ms", new Distance(LockSettings.Transport.PORTABLE, 300)),
    IDLE(Fleet.LARGE + " idle clients", new Upkeep(Fleet.LARGE, false, false)),
    IN_USE(Fleet.LARGE + " clients that hold leases", new Upkeep(Fleet.LARGE, true, false)),
    IDLE_TLS(Fleet.LARGE + " idle clients, TLS", new Upkeep(Fleet.LARGE, false, true)),
    IN_USE_TLS(Fleet.LARGE + " clients that hold leases, TLS", new Upkeep(Fleet.LARGE, true, true)),
    LONG_OUTAGE("An outage of a minute", new LongOutage(Duration.ofMinutes(1)));

    final String label;
    final Measurement measurement;
}

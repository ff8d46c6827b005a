package io.github.redislock.internal.recovery;

/**
 * What stays the same throughout a schedule.
 *
 * @param gentle faults come one at a time and are short, so that the promises about speed and kept leases apply
 * @param proxied a replay cannot reach the recovery record
 * @param cold nothing has run before, and the faults begin at once
 * @param flakiness how likely a message is to be slow or lost
 */
record Scenario(
        Topology topology,
        int slots,
        boolean gentle,
        boolean anonymous,
        boolean proxied,
        boolean evicts,
        boolean cold,
        boolean fullGrace,
        boolean namedLocks,
        Graces graces,
        double flakiness) {

    static final long RAISED_GRACE = 16_000;

    enum Topology {
        /** One address, which is its own authority. */
        SINGLE,
        SENTINEL,
        CLUSTER
    }

    enum Graces {
        DEFAULT,
        ALL_RAISED,
        SOME_RAISED
    }

    static Scenario draw(Timeline time) {
        Topology topology = Topology.values()[time.oneOf(0, 0, 1, 2, 2)];
        boolean cluster = topology == Topology.CLUSTER;
        boolean gentle = time.chance(0.1);
        boolean anonymous = time.chance(0.1);
        return new Scenario(
                topology,
                cluster ? time.oneOf(4, 4, 4, 6) : 3,
                gentle,
                anonymous,
                topology == Topology.SINGLE && time.chance(0.2),
                anonymous || time.chance(0.2),
                !gentle && time.chance(0.05),
                !gentle && !cluster && time.chance(0.05),
                time.chance(0.4),
                Graces.values()[time.chance(0.85) ? 0 : time.oneOf(1, 2, 2)],
                gentle || time.chance(0.7) ? 0 : time.oneOf(1, 3, 8) / 100.0);
    }

    boolean cluster() {
        return topology == Topology.CLUSTER;
    }

    long longestGrace() {
        return graces == Graces.DEFAULT ? Timing.GRACE : RAISED_GRACE;
    }

    /** Each slot has one key. Outside a Cluster the last belongs to other lock code. */
    int keys() {
        return cluster() ? slots : slots - 1;
    }
}

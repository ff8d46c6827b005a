package io.github.redislock.benchmark.recovery;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.redislock.LockSettings;
import java.time.Duration;
import java.util.Locale;
import java.util.function.Supplier;

/** How long a busy fleet is granted nothing after a fault, and how many leases that costs it. */
record Pause(Supplier<Fault> faults, int clients, int leasesEach, LockSettings.Transport transport, boolean oneCutOff)
        implements Measurement {

    /** An old primary may be believed for this long, so only a later grant shows that the pause is over. */
    private static final Duration BELIEF = Duration.ofSeconds(3);

    static Pause of(Supplier<Fault> faults, int clients) {
        return new Pause(faults, clients, Holdings.A_FEW, LockSettings.Transport.AUTO, false);
    }

    Pause holding(int locks) {
        return new Pause(faults, clients, locks / clients, transport, oneCutOff);
    }

    Pause portable() {
        return new Pause(faults, clients, leasesEach, LockSettings.Transport.PORTABLE, oneCutOff);
    }

    Pause withOneCutOff() {
        return new Pause(faults, clients - 1, leasesEach, transport, true);
    }

    @Override
    public String heading() {
        return """
                ### Seconds until locks are granted again

                | | New lock, median | Worst | Contended key, median | Worst | Held leases lost | Short holds lost |
                |---|---:|---:|---:|---:|---:|---:|
                """;
    }

    @Override
    public String measure(int rounds) throws InterruptedException {
        try (Fault fault = faults.get();
                Fleet fleet = new Fleet(clients, fault.configuration(), Fleet.FOUNDER.withTransport(transport));
                Absentee absentee = oneCutOff ? new Absentee(fault) : null) {
            return measure(rounds, fault, fleet, absentee == null ? () -> {} : absentee::vanish);
        }
    }

    private String measure(int rounds, Fault fault, Fleet fleet, Runnable beforeFault) throws InterruptedException {
        Holdings holdings = new Holdings(fleet, leasesEach);
        Figures newLock = new Figures();
        Figures contended = new Figures();
        int shortHoldsLost = 0;
        long struckAt = 0;
        for (int round = 0; round < rounds; round++) {
            fault.awaitReady();
            try (Traffic traffic = new Traffic(fleet)) {
                traffic.awaitGrantsAfter(System.nanoTime() + MILLISECONDS.toNanos(500));
                beforeFault.run();
                struckAt = System.nanoTime();
                long backAt = fault.strike();
                traffic.awaitGrantsAfter(backAt + BELIEF.toNanos());
                newLock.addSeconds(traffic.newLockPause(backAt));
                contended.addSeconds(traffic.contendedPause(backAt));
                shortHoldsLost += traffic.lost();
            }
        }
        // A lease that is no longer renewed looks held until it has run out.
        NANOSECONDS.sleep(struckAt + Fleet.FOUNDER.lease().toNanos() - System.nanoTime());
        return String.format(
                Locale.ROOT,
                "%s | %s | %,d of %,d | %d",
                newLock.cells(2),
                contended.cells(2),
                holdings.lost(),
                holdings.size(),
                shortHoldsLost);
    }
}

package io.github.redislock.benchmark.recovery;

import io.github.redislock.RedisLock;
import java.time.Duration;
import java.util.Locale;

/** Whether a lock from {@code tryLock} is still held after Redis was away for long and came back empty. It runs once. */
record LongOutage(Duration outage) implements Measurement {

    private static final String KEY = "named";

    @Override
    public String heading() {
        return """
                ### A lock from tryLock

                | | Seconds until a new lock | Refused to a rival | Released by its holder |
                |---|---:|---|---|
                """;
    }

    @Override
    public String measure(int rounds) throws InterruptedException {
        long expiry = outage.multipliedBy(10).toMillis();
        try (Fault fault = new Restart(outage);
                Fleet fleet = new Fleet(2, fault.configuration(), Fleet.FOUNDER)) {
            RedisLock holder = fleet.clients().get(0);
            RedisLock rival = fleet.clients().get(1);
            if (!holder.tryLock(KEY, "holder", expiry)) {
                throw new IllegalStateException("A free lock was refused");
            }
            long backAt = fault.strike();
            Fleet.takeNewLock(rival);
            double seconds = (System.nanoTime() - backAt) / 1e9;
            boolean refused = !rival.tryLock(KEY, "rival", expiry);
            Fleet.takeNewLock(holder);
            boolean released = holder.releaseLock(KEY, "holder");
            return String.format(
                    Locale.ROOT, "%.2f | %s | %s", seconds, refused ? "yes" : "NO", released ? "yes" : "NO");
        }
    }
}

package io.github.redislock.benchmark.recovery;

import static io.github.redislock.testkit.Threads.inParallel;

import io.github.redislock.testkit.RedisServer;
import java.util.Locale;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;

/** How many leases a process loses while its own threads keep every core busy. */
record Saturation(int threadsACore, int leases) implements Measurement {

    @Override
    public String heading() {
        return """
                ### A process whose cores are saturated for three leases

                | | Leases lost |
                |---|---:|
                """;
    }

    @Override
    public String measure(int rounds) {
        try (RedisServer server = RedisServer.start();
                Fleet fleet = new Fleet(
                        1, new RedisStandaloneConfiguration(RedisServer.HOST, server.port()), Fleet.FOUNDER)) {
            Holdings holdings = new Holdings(fleet, leases);
            long end = System.nanoTime() + 3 * Fleet.FOUNDER.lease().toNanos();
            inParallel(threadsACore * Runtime.getRuntime().availableProcessors(), thread -> {
                while (System.nanoTime() < end) {
                    Thread.onSpinWait();
                }
            });
            return String.format(Locale.ROOT, "%,d of %,d", holdings.lost(), holdings.size());
        }
    }
}

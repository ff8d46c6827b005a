package io.github.redislock.benchmark.recovery;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.redislock.LockSettings;
import io.github.redislock.testkit.RedisServer;
import java.time.Duration;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;

/** How long a new client takes from being made to its first lock, beside an idle fleet and in a warm JVM. */
record Join(int clients) implements Measurement {

    @Override
    public String heading() {
        return """
                ### Seconds until a new client has its first lock

                | | Median | Worst |
                |---|---:|---:|
                """;
    }

    @Override
    @SuppressWarnings("try") // The fleet only has to be there.
    public String measure(int rounds) throws InterruptedException {
        try (RedisServer server = RedisServer.start()) {
            RedisConfiguration address = new RedisStandaloneConfiguration(RedisServer.HOST, server.port());
            try (Fleet fleet = new Fleet(clients, address, Fleet.FOUNDER)) {
                Figures seconds = new Figures();
                for (int round = 0; round < rounds; round++) {
                    SECONDS.sleep(1);
                    long start = System.nanoTime();
                    try (Fleet newcomer = new Fleet(1, address, LockSettings.defaults())) {
                        seconds.addSeconds(Duration.ofNanos(System.nanoTime() - start));
                    }
                }
                return seconds.cells(2);
            }
        }
    }
}

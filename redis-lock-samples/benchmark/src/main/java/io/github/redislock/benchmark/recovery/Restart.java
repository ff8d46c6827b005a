package io.github.redislock.benchmark.recovery;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.redislock.testkit.RedisServer;
import java.time.Duration;
import java.util.List;
import lombok.RequiredArgsConstructor;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;

/** One server, which is killed and comes back empty. The pause counts from when it answers again. */
@RequiredArgsConstructor
final class Restart implements Fault {

    private final RedisServer server = RedisServer.start();
    private final Duration outage;

    static Restart quick() {
        return new Restart(Duration.ofSeconds(3));
    }

    @Override
    public RedisConfiguration configuration() {
        return new RedisStandaloneConfiguration(RedisServer.HOST, server.port());
    }

    @Override
    public List<RedisServer> servers() {
        return List.of(server);
    }

    @Override
    public void awaitReady() {}

    @Override
    public long strike() throws InterruptedException {
        server.kill();
        MILLISECONDS.sleep(outage.toMillis());
        server.launch();
        return System.nanoTime();
    }

    @Override
    public void close() {
        server.close();
    }
}

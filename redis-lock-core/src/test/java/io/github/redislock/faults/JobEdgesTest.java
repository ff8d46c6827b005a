package io.github.redislock.faults;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.redislock.Job;
import io.github.redislock.JobRun;
import io.github.redislock.JobRun.Outcome;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.RedisLock;
import io.github.redislock.strategy.InMemoryRedisLock;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.Relay;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Jobs with bad ticks, in large numbers, and while Redis or the application comes and goes. */
class JobEdgesTest {

    private static final Instant TICK = Instant.parse("2026-01-01T00:00:00Z");

    @AutoClose
    final Rig rig = new Rig();

    final RedisServer server = rig.server();

    @Test
    void aTickInTheWrongUnitDoesNotStopTheJob() {
        Job job = process(server.port()).job("job");

        assertThatThrownBy(() -> job.runOnce(Instant.ofEpochSecond(TICK.toEpochMilli()), lease -> {}))
                .hasMessageContaining("3650 days ahead");

        assertThat(job.runOnce(TICK, lease -> {})).isTrue();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void lastRunIsRightOrUnavailableDuringARecovery(boolean fromSnapshot) {
        Relay relay = rig.relay(server);
        RedisLock runner = process(relay.port());
        RedisLock watcher = process(server.port());
        runner.job("job").runOnce(TICK, lease -> {
            server.call("SAVE");
        });
        runner.job("job").runOnce(TICK.plusSeconds(1), lease -> {});
        Set<Optional<JobRun>> seen = new HashSet<>();
        Optional<JobRun> right = watcher.job("job").lastRun();

        relay.refuse();
        if (fromSnapshot) {
            server.restartFromSnapshot();
        } else {
            server.restart();
        }
        for (long start = System.nanoTime(); Rig.since(start).compareTo(ofSeconds(3)) < 0; ) {
            try {
                seen.add(watcher.job("job").lastRun());
            } catch (LockUnavailableException honest) {
                // It cannot know yet.
            }
        }
        relay.heal();

        assertThat(seen).isSubsetOf(Set.of(right));
    }

    @Test
    void aRunThatEndsWhileTheApplicationStopsIsRecorded() {
        RedisLock lock = process(server.port());

        lock.job("job").runOnce(TICK, lease -> {
            lock.admin().drain();
            Thread.currentThread().interrupt();
        });

        assertThat(Thread.interrupted()).isTrue();
        assertThat(process(server.port()).job("job").lastRun().orElseThrow().outcome())
                .isEqualTo(Outcome.SUCCEEDED);
    }

    @Test
    void theRecordsOfManyJobsHideNeitherJobsNorLocks() {
        InMemoryRedisLock lock = rig.own(new InMemoryRedisLock());
        IntStream.range(0, 600).forEach(tenant -> lock.job("bill:" + tenant).runOnce(TICK, lease -> {}));
        lock.tryLock("order:1", "stuck", 60_000);

        assertThat(lock.admin().jobs().size()).isEqualTo(600);
        assertThat(lock.admin().list(1000).locks().stream()
                        .anyMatch(held -> held.key().equals("order:1")))
                .isTrue();
    }

    @Test
    void termsWithASharedLockAreRefused() {
        RedisLock lock = process(server.port());
        Job job = lock.job("job")
                .on(new Job.Terms(lock.shared("job"), Duration.ZERO, Duration.ZERO, () -> true, busy -> {}));

        assertThatThrownBy(() -> job.runOnce(TICK, lease -> {})).hasMessageContaining("must include the mutex");
    }

    private RedisLock process(int port) {
        return rig.lock(Stack.TOKEN_LETTUCE, Endpoint.at(port), Rig.DEFAULTS);
    }
}

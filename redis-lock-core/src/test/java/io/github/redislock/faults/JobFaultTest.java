package io.github.redislock.faults;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Conditions.throughout;
import static io.github.redislock.testkit.Threads.inThread;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.redislock.Job;
import io.github.redislock.JobRun;
import io.github.redislock.JobRun.Outcome;
import io.github.redislock.LockListener;
import io.github.redislock.LockLostException;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.RedisLock;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.Relay;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A tick runs never twice, and is not lost while a process is alive and Redis comes back. */
class JobFaultTest {

    private static final Instant TICK = Instant.parse("2030-01-01T00:00:00Z");

    @AutoClose
    final Rig rig = new Rig();

    final RedisServer server = rig.server();
    final Relay relay = rig.relay(server);
    final AtomicInteger runs = new AtomicInteger();

    @Test
    void aTickThatMeetsAStallOfThreeSecondsRunsLateAndOnce() {
        List<RedisLock> fleet = Stream.of(Stack.values())
                .map(stack -> process(stack, server.port()))
                .toList();
        server.pause();

        List<CompletableFuture<Boolean>> calls =
                fleet.stream().map(lock -> inThread(() -> run(lock, TICK))).toList();
        throughout(ofSeconds(3), () -> calls.stream().noneMatch(CompletableFuture::isDone));
        server.resume();

        assertThat(calls.stream().filter(CompletableFuture::join)).hasSize(1);
        assertThat(runs).hasValue(1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theRecordSurvivesARestart(boolean fromSnapshot) {
        RedisLock first = process(Stack.TOKEN_LETTUCE, server.port());
        RedisLock second = process(Stack.TIMESTAMP_JEDIS, server.port());
        run(first, TICK);
        server.call("SAVE");
        run(second, TICK.plusSeconds(1));

        if (fromSnapshot) {
            server.restartFromSnapshot();
        } else {
            server.restart();
        }

        assertThat(run(first, TICK.plusSeconds(1))).isFalse();
        assertThat(first.job("job").lastRun().orElseThrow())
                .returns(TICK.plusSeconds(1), JobRun::tick)
                .returns(Outcome.SUCCEEDED, JobRun::outcome);
        assertThat(run(first, TICK.plusSeconds(2))).isTrue();
        assertThat(List.of("job:job:began", "job:job:ended"))
                .allMatch(key -> first.admin().describe(key).orElseThrow().millisLeft()
                        <= ofDays(400).toMillis() + 1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"holder_of", "token_take", "release_named", "|RUNNING|", "|SUCCEEDED|"})
    void anOutageAtAnyStepNeitherLosesTheTickNorRepeatsIt(String command) {
        RedisLock lock = process(Stack.TOKEN_LETTUCE, relay.port());
        run(process(Stack.TOKEN_JEDIS, server.port()), TICK);
        relay.cutAfter(command);

        CompletableFuture<Boolean> call = inThread(() -> run(lock, TICK.plusSeconds(1)));
        eventually(relay::sprung);
        relay.refuse();
        throughout(ofSeconds(1), () -> runs.get() <= 2);
        relay.heal();

        assertThat(call.join()).isTrue();
        assertThat(runs).hasValue(2);
        assertThat(lock.job("job").lastRun().orElseThrow().outcome()).isEqualTo(Outcome.SUCCEEDED);
    }

    @Test
    void aRunWhoseProcessIsCutOffShowsAsAbandonedAndTheNextTickStillRuns() {
        RedisLock doomed = rig.lock(Stack.TOKEN_LETTUCE, Endpoint.at(relay.port()), Rig.DEFAULTS.withLease(Rig.LEASE));
        RedisLock survivor = process(Stack.TOKEN_JEDIS, server.port());
        List<Outcome> told = new CopyOnWriteArrayList<>();
        survivor.admin().addListener(new LockListener() {
            @Override
            public void jobEnded(String job, JobRun run) {
                told.add(run.outcome());
            }
        });

        assertThatThrownBy(() -> doomed.job("job").runOnce(TICK, lease -> {
                    relay.refuse();
                    assertThat(run(survivor, TICK)).isFalse();
                    CompletableFuture<Boolean> next = inThread(() -> survivor.job("job")
                            .on(new Job.Terms(
                                    survivor.mutex("job"), Duration.ZERO, Job.PATIENCE, () -> true, busy -> {}))
                            .runOnce(TICK.plusSeconds(1), second -> {}));
                    assertThat(next.join()).isTrue();
                    assertThat(told).containsExactly(Outcome.ABANDONED, Outcome.SUCCEEDED);
                    relay.heal();
                }))
                .isInstanceOf(LockLostException.class);

        assertThat(survivor.job("job").lastRun().orElseThrow().tick()).isEqualTo(TICK.plusSeconds(1));
    }

    @Test
    void aRunThatHasLostItsLockShowsAsAbandonedUntilItSaysHowItEnded() {
        RedisLock lock = process(Stack.TOKEN_LETTUCE, server.port());

        assertThatThrownBy(() -> lock.job("job").runOnce(TICK, lease -> {
                    lock.admin().forceRelease("job");
                    assertThat(lock.job("job").lastRun().orElseThrow().outcome())
                            .isEqualTo(Outcome.ABANDONED);
                    eventually(() -> !lease.isHeld());
                }))
                .isInstanceOf(LockLostException.class);

        assertThat(lock.job("job").lastRun().orElseThrow().outcome()).isEqualTo(Outcome.FAILED);
    }

    @Test
    void aTickThatHasHadItsRunCostsOneRoundTrip() {
        RedisLock lock = process(Stack.TOKEN_LETTUCE, server.port());
        run(lock, TICK);
        long before = server.scriptCalls();

        IntStream.range(0, 200).forEach(call -> run(lock, TICK));

        assertThat(server.scriptCalls() - before).isBetween(200L, 299L);
    }

    @Test
    void itGivesUpWhenItsPatienceEndsOrTheApplicationStops() {
        RedisLock lock = process(Stack.TOKEN_LETTUCE, relay.port());
        relay.refuse();
        Job impatient = lock.job("job")
                .on(new Job.Terms(lock.mutex("job"), Duration.ZERO, ofMillis(300), () -> true, busy -> {}));
        CompletableFuture<Boolean> patient = inThread(() -> run(lock, TICK));

        assertThatThrownBy(() -> impatient.runOnce(TICK, lease -> {})).isInstanceOf(LockUnavailableException.class);
        assertThat(patient).isNotDone();
        lock.admin().finishWork(Duration.ZERO);

        assertThat(patient)
                .failsWithin(Rig.LONG)
                .withThrowableThat()
                .withCauseInstanceOf(LockUnavailableException.class);
    }

    private boolean run(RedisLock lock, Instant tick) {
        return lock.job("job").runOnce(tick, lease -> runs.incrementAndGet());
    }

    private RedisLock process(Stack stack, int port) {
        return rig.lock(stack, Endpoint.at(port), Rig.DEFAULTS);
    }
}

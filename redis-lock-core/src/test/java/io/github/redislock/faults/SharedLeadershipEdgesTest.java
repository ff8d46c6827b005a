package io.github.redislock.faults;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Conditions.throughout;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.spi.ILoggingEvent;
import io.github.redislock.RedisLock;
import io.github.redislock.SharedLeadership;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import io.github.redislock.support.Workers;
import io.github.redislock.testkit.RedisServer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Shared work through deploys, and with work that returns often. */
class SharedLeadershipEdgesTest {

    @AutoClose
    final Rig rig = new Rig();

    final RedisServer server = rig.server();
    final Workers work = new Workers();

    @Test
    void aDeployThatAddsKeysLeavesNoneOfTheOldWithoutAWorker() {
        List<String> old = keys(20);
        SharedLeadership before = process().leadEvenly("group", old, work);
        work.awaitEven(old, before);

        SharedLeadership after = process().leadEvenly("group", keys(40), work);
        eventually(() -> after.keys().size() >= 20);
        throughout(ofSeconds(3), work.overlaps::isEmpty);

        assertThat(old)
                .filteredOn(key -> !before.keys().contains(key) && !after.keys().contains(key))
                .isEmpty();
    }

    @Test
    void aKeyThatCannotBeLockedIsLoggedOnceAndTheOthersAreWorkedOn() {
        List<ILoggingEvent> log = rig.log();
        server.call("HSET", "lock:data", "field", "value");

        SharedLeadership only = process().leadEvenly("mistaken", List.of("data", "free"), work);

        Callable<Long> errors = () -> log.stream()
                .filter(event -> event.getFormattedMessage().startsWith("Cannot take 'data'"))
                .count();
        eventually(() -> only.keys().contains("free") && errors.call() > 0);
        throughout(ofSeconds(1), () -> errors.call() == 1);
    }

    @Test
    void callbacksOfWorkThatHasReturnedDoNotPileUp() {
        AtomicInteger runs = new AtomicInteger();
        AtomicInteger told = new AtomicInteger();
        SharedLeadership only = process().leadEvenly("group", keys(1), lease -> {
            lease.onLost(told::incrementAndGet);
            runs.incrementAndGet();
        });
        eventually(() -> runs.get() >= 20);

        only.close();

        throughout(ofSeconds(1), work.overlaps::isEmpty);
        assertThat(told).hasValueLessThanOrEqualTo(1);
    }

    @Test
    @Tag("thorough")
    void membersThatComeAndGoMoveOnlyWhatTheyMustAndLeaveNothing() {
        List<String> keys = keys(23);
        List<RedisLock> processes = Stream.generate(this::process).limit(3).toList();
        List<SharedLeadership> members = new ArrayList<>();
        Random random = new Random(1);
        for (int step = 0; step < 24; step++) {
            int expected = work.starts();
            if (members.size() < 3 || (members.size() < 8 && random.nextBoolean())) {
                members.add(processes.get(step % 3).leadEvenly("churn", keys, work));
                expected += keys.size() / members.size();
            } else {
                SharedLeadership leaver = members.remove(random.nextInt(members.size()));
                expected += leaver.keys().size();
                leaver.close();
            }

            work.awaitEven(keys, members.toArray(SharedLeadership[]::new));
            assertThat(work.starts()).as("step %d", step).isEqualTo(expected);
        }
        members.forEach(SharedLeadership::close);

        assertThat(work.overlaps).isEmpty();
        eventually(() -> processes.stream()
                .allMatch(lock -> lock.admin().holders() + lock.admin().waiters() == 0));
        eventually(() -> processes.get(0).admin().list(100).locks().isEmpty());
        eventually(() -> Thread.getAllStackTraces().keySet().stream()
                .noneMatch(thread -> thread.getName().equals("redis-lock-group-churn")));
    }

    private RedisLock process() {
        return rig.lock(Stack.TOKEN_LETTUCE, Endpoint.at(server.port()), Rig.DEFAULTS);
    }

    private static List<String> keys(int count) {
        return IntStream.range(0, count)
                .mapToObj(number -> "partition:" + number)
                .toList();
    }
}

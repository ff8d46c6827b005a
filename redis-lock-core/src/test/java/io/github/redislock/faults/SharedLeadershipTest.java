package io.github.redislock.faults;

import static io.github.redislock.testkit.Conditions.throughout;
import static io.github.redislock.testkit.Threads.inThread;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.RedisLock;
import io.github.redislock.SharedLeadership;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import io.github.redislock.support.Workers;
import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.Relay;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.api.parallel.Isolated;

/** Work that is shared evenly, in a large group and through faults. */
@Isolated("takes both cores")
@Execution(ExecutionMode.SAME_THREAD)
class SharedLeadershipTest {

    @AutoClose
    final Rig rig = new Rig();

    final RedisServer server = rig.server();
    final Workers work = new Workers();

    @Test
    @Tag("thorough")
    void ofAThousandKeysOnTwentyProcessesOnlyThoseMoveThatMust() {
        List<String> keys = keys(1000);
        List<SharedLeadership> members = new ArrayList<>();
        List<RedisLock> processes = startProcesses(20);
        processes.forEach(lock -> members.add(lock.leadEvenly("group", keys, work)));
        work.awaitEven(keys, members.toArray(SharedLeadership[]::new));

        for (int leaver : List.of(0, 7)) {
            int before = work.starts() + members.get(leaver).keys().size();
            members.remove(leaver).close();
            work.awaitEven(keys, members.toArray(SharedLeadership[]::new));
            assertThat(work.starts()).isEqualTo(before);
        }
        int before = work.starts();
        members.add(processes.get(0).leadEvenly("group", keys, work));
        work.awaitEven(keys, members.toArray(SharedLeadership[]::new));

        assertThat(work.starts() - before).isEqualTo(1000 / 19);
        assertThat(work.overlaps).isEmpty();
    }

    @Test
    void theKeysOfAProcessThatIsCutOffMoveAndSomeComeBackWithIt() {
        List<String> keys = keys(10);
        Relay relay = rig.relay(server);
        SharedLeadership cutOff = rig.lock(Stack.TOKEN_LETTUCE, relay.port()).leadEvenly("group", keys, work);
        SharedLeadership other = rig.lock(Stack.TIMESTAMP_JEDIS, server.port()).leadEvenly("group", keys, work);
        work.awaitEven(keys, cutOff, other);

        relay.stall();
        work.awaitEven(keys, other);
        assertThat(cutOff.keys()).isEmpty();
        relay.heal();

        work.awaitEven(keys, cutOff, other);
        assertThat(work.overlaps).isEmpty();
    }

    @Test
    void aRestartOfRedisMovesNothing() {
        List<String> keys = keys(10);
        Relay relay = rig.relay(server);
        RedisLock late = rig.lock(Stack.TOKEN_JEDIS, Endpoint.at(relay.port()), Rig.DEFAULTS);
        SharedLeadership one = late.leadEvenly("group", keys, work);
        SharedLeadership other = rig.lock(Stack.TOKEN_LETTUCE, Endpoint.at(server.port()), Rig.DEFAULTS)
                .leadEvenly("group", keys, work);
        work.awaitEven(keys, one, other);
        int before = work.starts();

        relay.refuse();
        server.restart();
        throughout(ofSeconds(1), () -> work.starts() == before);
        relay.heal();

        late.mutex("new").run(Rig.LONG, lease -> {});
        throughout(
                ofSeconds(1),
                () -> work.starts() == before
                        && one.keys().size() + other.keys().size() == 10);
    }

    @Test
    void itStopsWithTheApplicationAndStartsAgainWithIt() {
        RedisLock lock = rig.lock(Stack.TOKEN_LETTUCE, server.port());
        SharedLeadership only = lock.leadEvenly("group", keys(3), work);
        work.awaitEven(keys(3), only);

        assertThat(lock.admin().drain()).succeedsWithin(Rig.LONG);
        assertThat(only.keys()).isEmpty();
        lock.admin().resume();

        work.awaitEven(keys(3), only);
    }

    private List<RedisLock> startProcesses(int count) {
        return Stream.generate(
                        () -> inThread(() -> rig.lock(Stack.TOKEN_JEDIS, Endpoint.at(server.port()), Rig.DEFAULTS)))
                .limit(count)
                .toList()
                .stream()
                .map(CompletableFuture::join)
                .toList();
    }

    private static List<String> keys(int count) {
        return IntStream.range(0, count)
                .mapToObj(number -> "partition:" + number)
                .toList();
    }
}

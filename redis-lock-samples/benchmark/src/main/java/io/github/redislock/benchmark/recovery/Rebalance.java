package io.github.redislock.benchmark.recovery;

import static io.github.redislock.testkit.Conditions.eventually;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.redislock.RedisLock;
import io.github.redislock.SharedLeadership;
import io.github.redislock.testkit.RedisServer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;

/** How long {@code leadEvenly} takes to spread its keys again, when its oldest member leaves and when that comes back. */
record Rebalance(int clients, int keyCount) implements Measurement {

    @Override
    public String heading() {
        return """
                ### Seconds until work is shared evenly again

                | | One leaves, median | Worst | One joins, median | Worst | Keys that moved needlessly |
                |---|---:|---:|---:|---:|---:|
                """;
    }

    @Override
    public String measure(int rounds) throws InterruptedException {
        List<String> keys = IntStream.range(0, keyCount)
                .mapToObj(number -> "partition:" + number)
                .toList();
        AtomicInteger starts = new AtomicInteger();
        Function<RedisLock, SharedLeadership> join = client -> client.leadEvenly("group", keys, lease -> {
            starts.incrementAndGet();
            Thread.currentThread().join();
        });
        try (RedisServer server = RedisServer.start();
                Fleet fleet = new Fleet(
                        clients, new RedisStandaloneConfiguration(RedisServer.HOST, server.port()), Fleet.FOUNDER)) {
            Deque<SharedLeadership> members =
                    fleet.clients().stream().map(join).collect(Collectors.toCollection(ArrayDeque::new));
            settle(members, System.nanoTime());
            Figures leaving = new Figures();
            Figures joining = new Figures();
            int fewest = starts.get();
            for (int round = 0; round < rounds; round++) {
                fewest += members.getFirst().keys().size() + keyCount / clients;
                long start = System.nanoTime();
                members.removeFirst().close();
                leaving.addSeconds(settle(members, start));
                start = System.nanoTime();
                members.add(join.apply(fleet.clients().get(round % clients)));
                joining.addSeconds(settle(members, start));
            }
            return leaving.cells(2) + " | " + joining.cells(2) + " | " + (starts.get() - fewest);
        }
    }

    /** Returns how long it took for the counts to be even, and then rests. */
    private Duration settle(Collection<SharedLeadership> members, long start) throws InterruptedException {
        eventually(() -> {
            IntSummaryStatistics counts =
                    members.stream().mapToInt(member -> member.keys().size()).summaryStatistics();
            return counts.getSum() == keyCount && counts.getMax() - counts.getMin() <= 1;
        });
        Duration took = Duration.ofNanos(System.nanoTime() - start);
        SECONDS.sleep(1);
        return took;
    }
}

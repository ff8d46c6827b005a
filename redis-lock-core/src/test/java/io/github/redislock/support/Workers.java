package io.github.redislock.support;

import static io.github.redislock.testkit.Conditions.eventually;

import io.github.redislock.Lease;
import io.github.redislock.LockedAction;
import io.github.redislock.SharedLeadership;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** Work for {@code leadEvenly} that goes on until it is interrupted, and notes any key that has two at once. */
public final class Workers implements LockedAction<InterruptedException> {

    public final Queue<String> overlaps = new ConcurrentLinkedQueue<>();
    private final Set<String> running = ConcurrentHashMap.newKeySet();
    private final AtomicInteger starts = new AtomicInteger();

    @Override
    public void run(Lease lease) throws InterruptedException {
        starts.incrementAndGet();
        if (!running.add(lease.key())) {
            overlaps.add(lease.key());
        }
        try {
            Thread.currentThread().join();
        } finally {
            running.remove(lease.key());
        }
    }

    public int starts() {
        return starts.get();
    }

    /** Waits until each key has its worker, and no member has two more than another. */
    public void awaitEven(List<String> keys, SharedLeadership... members) {
        eventually(() -> {
            IntSummaryStatistics counts =
                    Stream.of(members).mapToInt(member -> member.keys().size()).summaryStatistics();
            return counts.getSum() == keys.size()
                    && counts.getMax() - counts.getMin() <= 1
                    && running.size() == keys.size();
        });
    }
}

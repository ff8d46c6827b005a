package io.github.redislock.support;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Threads.inThread;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.Lease;
import io.github.redislock.LockBusyException;
import io.github.redislock.LockLostException;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.Lockable;
import io.github.redislock.RedisLock;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/** Processes that keep taking one key until it is closed, and check that no two leases on it are valid together. */
public final class Contest implements AutoCloseable {

    private final Set<Lease> open = ConcurrentHashMap.newKeySet();
    private final Queue<String> overlaps = new ConcurrentLinkedQueue<>();
    private final AtomicInteger grants = new AtomicInteger();
    private final AtomicInteger losses = new AtomicInteger();
    private final List<CompletableFuture<?>> threads;
    private volatile boolean over;

    public Contest(String key, Duration work, RedisLock... processes) {
        threads = Stream.of(processes)
                .<CompletableFuture<?>>map(process -> inThread(() -> compete(process.mutex(key), work)))
                .toList();
    }

    public int losses() {
        return losses.get();
    }

    public void awaitGrants(int more) {
        int target = grants.get() + more;
        eventually(() -> grants.get() >= target);
    }

    @Override
    public void close() {
        over = true;
        threads.forEach(CompletableFuture::join);
        assertThat(overlaps).isEmpty();
    }

    private boolean compete(Lockable lock, Duration work) {
        while (!over) {
            try {
                lock.run(ofMillis(200), lease -> {
                    open.add(lease);
                    // Ours is checked last: if it is valid now, it was when the other one was.
                    if (open.stream().anyMatch(other -> other != lease && other.isHeld()) && lease.isHeld()) {
                        overlaps.add("two holders at grant " + grants.get());
                    }
                    LockSupport.parkNanos(work.toNanos());
                    open.remove(lease);
                    grants.incrementAndGet();
                });
            } catch (LockLostException e) {
                losses.incrementAndGet();
            } catch (LockBusyException | LockUnavailableException expected) {
                // Faults are meant to cause these.
            }
        }
        return true;
    }
}

package io.github.redislock.benchmark.recovery;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Threads.inThread;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.redislock.LockLostException;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.RedisLock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/** Every client contends for one key, and the first few also keep taking new ones. It fails if two holders overlap. */
final class Traffic implements AutoCloseable {

    private static final int PROBING_CLIENTS = 4;
    private static final long WORK_MILLIS = 10;

    private final Grants contended = new Grants();
    private final List<Grants> probes = new ArrayList<>();
    private final List<CompletableFuture<?>> callers = new ArrayList<>();
    private final AtomicInteger inside = new AtomicInteger();
    private final AtomicInteger overlaps = new AtomicInteger();
    private final AtomicInteger lost = new AtomicInteger();
    private volatile boolean stopping;

    private interface Call {
        void make() throws InterruptedException;
    }

    Traffic(Fleet fleet) {
        fleet.clients().forEach(client -> repeat(() -> contend(client)));
        fleet.clients().stream().limit(PROBING_CLIENTS).forEach(client -> {
            Grants grants = new Grants();
            probes.add(grants);
            repeat(() -> probe(client, grants));
        });
    }

    void awaitGrantsAfter(long moment) {
        eventually(() -> contended.anyAfter(moment) && probes.stream().allMatch(grants -> grants.anyAfter(moment)));
    }

    /** Returns the pause of the client that was served last. */
    Duration newLockPause(long moment) {
        return probes.stream()
                .map(grants -> grants.resumedAfter(moment))
                .max(Comparator.naturalOrder())
                .orElseThrow();
    }

    Duration contendedPause(long moment) {
        return contended.resumedAfter(moment);
    }

    /** Counts the calls that were told that they had lost their lease. */
    int lost() {
        return lost.get();
    }

    @Override
    public void close() {
        stopping = true;
        callers.forEach(CompletableFuture::join);
        if (overlaps.get() > 0) {
            throw new IllegalStateException(overlaps + " overlapping holders");
        }
    }

    private void contend(RedisLock client) throws InterruptedException {
        client.mutex(Fault.TAG + "contended").run(Fleet.WAIT, lease -> {
            contended.record();
            if (inside.getAndIncrement() > 0) {
                overlaps.incrementAndGet();
            }
            MILLISECONDS.sleep(stopping ? 0 : WORK_MILLIS);
            inside.decrementAndGet();
        });
    }

    private static void probe(RedisLock client, Grants grants) throws InterruptedException {
        client.mutex(Fault.TAG + UUID.randomUUID()).run(Fleet.WAIT, lease -> grants.record());
        MILLISECONDS.sleep(2 * WORK_MILLIS);
    }

    private void repeat(Call call) {
        callers.add(inThread(() -> {
            while (!stopping) {
                try {
                    call.make();
                } catch (LockLostException e) {
                    lost.incrementAndGet();
                } catch (LockUnavailableException e) {
                    MILLISECONDS.sleep(WORK_MILLIS);
                }
            }
            return call;
        }));
    }
}

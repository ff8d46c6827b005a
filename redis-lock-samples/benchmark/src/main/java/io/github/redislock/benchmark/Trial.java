package io.github.redislock.benchmark;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import lombok.SneakyThrows;
import org.springframework.core.task.SimpleAsyncTaskExecutor;

/** One contender on one workload, for a short time. It fails if two holders overlap. */
final class Trial {

    /** Time for every caller to get going before anything is counted. */
    private static final long RAMP_MILLIS = 100;

    /** Keeps the counters of two keys in different cache lines. */
    private static final int SPACING = 32;

    private final Workload workload;
    private final List<Locker> clients;
    private final Site site;
    private final long workNanos;
    private final AtomicIntegerArray inside;
    private final AtomicInteger overlaps = new AtomicInteger();
    private final LongStream.Builder[] waits;
    private volatile boolean measuring;
    private volatile boolean stopping;

    Trial(Workload workload, List<Locker> clients, Site site, boolean withWork) {
        int callers = workload.clients * workload.callersEach;
        this.workload = workload;
        this.clients = clients;
        this.site = site;
        this.workNanos = withWork ? MILLISECONDS.toNanos(workload.workMillis) : 0;
        this.inside = new AtomicIntegerArray(Math.max(callers, Workload.SKEWED_KEYS + 1) * SPACING);
        this.waits = Stream.generate(LongStream::builder).limit(callers).toArray(LongStream.Builder[]::new);
    }

    Result run(Duration length) throws InterruptedException {
        CompletableFuture<?>[] callers =
                IntStream.range(0, waits.length).mapToObj(this::start).toArray(CompletableFuture<?>[]::new);
        MILLISECONDS.sleep(RAMP_MILLIS);
        double cpu = site.cpuSeconds();
        long start = System.nanoTime();
        measuring = true;
        NANOSECONDS.sleep(length.toNanos());
        stopping = true;
        double seconds = (System.nanoTime() - start) / 1e9;
        cpu = site.cpuSeconds() - cpu;
        CompletableFuture.allOf(callers).join();
        if (overlaps.get() > 0) {
            throw new IllegalStateException(overlaps + " overlapping holders");
        }
        return result(seconds, cpu);
    }

    private CompletableFuture<Void> start(int caller) {
        Locker client = clients.get(caller / workload.callersEach);
        if (workload.callers == Workload.Callers.FUTURES) {
            CompletableFuture<Void> done = new CompletableFuture<>();
            loopAsync(caller, client, done);
            return done;
        }
        SimpleAsyncTaskExecutor threads = new SimpleAsyncTaskExecutor();
        threads.setVirtualThreads(workload.callers == Workload.Callers.VIRTUAL_THREADS);
        return CompletableFuture.runAsync(() -> loop(caller, client), threads);
    }

    @SneakyThrows
    private void loop(int caller, Locker client) {
        while (!stopping) {
            int key = workload.nextKey(caller);
            client.withLock(Integer.toString(key), work(caller, key));
        }
    }

    private void loopAsync(int caller, Locker client, CompletableFuture<Void> done) {
        client.withLockAsync(Integer.toString(caller), work(caller, caller)).whenComplete((result, failure) -> {
            if (failure != null) {
                done.completeExceptionally(failure);
            } else if (stopping) {
                done.complete(null);
            } else {
                loopAsync(caller, client, done);
            }
        });
    }

    private Runnable work(int caller, int key) {
        long askedAt = System.nanoTime();
        return () -> {
            if (measuring && !stopping) {
                waits[caller].add(System.nanoTime() - askedAt);
            }
            if (inside.getAndIncrement(key * SPACING) > 0) {
                overlaps.incrementAndGet();
            }
            LockSupport.parkNanos(workNanos);
            inside.decrementAndGet(key * SPACING);
        };
    }

    private Result result(double seconds, double cpuSeconds) {
        List<long[]> byCaller =
                Stream.of(waits).map(builder -> builder.build().toArray()).toList();
        long[] all = byCaller.stream().flatMapToLong(LongStream::of).sorted().toArray();
        long[] byClient = new long[workload.clients];
        for (int caller = 0; caller < waits.length; caller++) {
            byClient[caller / workload.callersEach] += byCaller.get(caller).length;
        }
        if (all.length == 0) {
            return new Result(0, 0, 0, 0, 0);
        }
        return new Result(
                all.length / seconds,
                all[(int) (all.length * 0.99)] / 1e6,
                cpuSeconds * 1e6 / all.length,
                100.0 * byClient[0] / all.length,
                100.0 * LongStream.of(byClient).min().orElseThrow() / all.length);
    }
}

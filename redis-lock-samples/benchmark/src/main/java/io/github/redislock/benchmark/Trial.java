package io.github.redislock.benchmark;

import static io.github.redislock.testkit.Threads.inParallel;
import static io.github.redislock.testkit.Threads.inThread;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.redislock.testkit.ChildJvm;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** One contender on one workload, in a fresh JVM. It obeys its parent's schedule by printing marker lines. */
final class Trial {

    static final String WARM = "WARM";
    static final String START = "START";
    static final String STOP = "STOP";
    static final String RESULT = "RESULT ";

    private static final int WRITER = 1 << 16;

    private final Workload workload;
    private final AtomicIntegerArray inside;
    private final AtomicInteger overlaps = new AtomicInteger();
    private final LongStream.Builder[] waits;
    private volatile boolean warm;
    private volatile boolean measuring;
    private volatile boolean stopping;

    private Trial(Workload workload) {
        this.workload = workload;
        int threads = workload.clients * workload.threadsEach;
        this.inside = new AtomicIntegerArray(threads * 32);
        this.waits = Stream.generate(LongStream::builder).limit(threads).toArray(LongStream.Builder[]::new);
    }

    /** Takes the workload, the contender, the port, and the seconds to warm up and to measure. */
    public static void main(String[] arguments) {
        ChildJvm.exitWithParent();
        int status = 1;
        try {
            new Trial(Workload.valueOf(arguments[0]))
                    .run(
                            Contender.valueOf(arguments[1]),
                            Integer.parseInt(arguments[2]),
                            Integer.parseInt(arguments[3]),
                            Integer.parseInt(arguments[4]));
            status = 0;
        } catch (RuntimeException | InterruptedException e) {
            System.out.println("FAILED " + e);
        }
        Runtime.getRuntime().halt(status);
    }

    private void run(Contender contender, int port, int warmUpSeconds, int seconds) throws InterruptedException {
        List<List<Locker>> clients = Stream.generate(() -> switch (workload) {
                    case READ_WRITE -> contender.readWrite(port);
                    case SEMAPHORE -> List.of(contender.semaphore(port, Workload.PERMITS));
                    default -> List.of(contender.mutex(port));
                })
                .limit(workload.clients)
                .toList();
        CompletableFuture<?> threads = inThread(() -> {
            inParallel(waits.length, thread -> loop(thread, clients.get(thread / workload.threadsEach)));
            return this;
        });
        // The slow workload's delays start late, or the JIT would still be compiling during the measurement.
        SECONDS.sleep(warmUpSeconds);
        System.out.println(WARM);
        warm = true;
        SECONDS.sleep(1);
        System.out.println(START);
        long start = System.nanoTime();
        measuring = true;
        SECONDS.sleep(seconds);
        stopping = true;
        double elapsed = (System.nanoTime() - start) / 1e9;
        System.out.println(STOP);
        threads.join();
        if (overlaps.get() > 0) {
            throw new IllegalStateException(overlaps + " overlapping holders");
        }
        report(elapsed);
    }

    private void loop(int thread, List<Locker> sides) throws Exception {
        String key = workload.oneKey() ? "hot" : "key:" + thread;
        int slot = workload.oneKey() ? 0 : thread * 32;
        for (int round = thread; !stopping; round++) {
            boolean shares = workload == Workload.SEMAPHORE || (workload == Workload.READ_WRITE && round % 10 != 0);
            long askedAt = System.nanoTime();
            sides.get(shares ? 0 : sides.size() - 1).withLock(key, () -> {
                // A wait that the end of the run cuts short still counts, or a starved thread would go unseen.
                if (measuring) {
                    waits[thread].add(System.nanoTime() - askedAt);
                }
                occupy(slot, shares);
            });
        }
    }

    private void occupy(int slot, boolean shares) {
        int weight = shares ? 1 : WRITER;
        int others = inside.getAndAdd(slot, weight);
        if (others >= (!shares ? 1 : workload == Workload.SEMAPHORE ? Workload.PERMITS : WRITER)) {
            overlaps.incrementAndGet();
        }
        if (warm && workload == Workload.HOT_SLOW) {
            LockSupport.parkNanos(1_000_000);
        }
        inside.addAndGet(slot, -weight);
    }

    private void report(double elapsed) {
        List<long[]> byThread =
                Stream.of(waits).map(builder -> builder.build().toArray()).toList();
        long[] all = byThread.stream().flatMapToLong(LongStream::of).sorted().toArray();
        long[] byClient = new long[workload.clients];
        for (int thread = 0; thread < waits.length; thread++) {
            byClient[thread / workload.threadsEach] += byThread.get(thread).length;
        }
        double leastShare = 100.0 * LongStream.of(byClient).min().orElseThrow() * workload.clients / all.length;
        System.out.println(RESULT
                + Stream.of(
                                all.length,
                                all.length / elapsed,
                                all[all.length / 2] / 1e6,
                                all[(int) (all.length * 0.99)] / 1e6,
                                all[all.length - 1] / 1e6,
                                leastShare)
                        .map(Object::toString)
                        .collect(Collectors.joining(" ")));
    }
}

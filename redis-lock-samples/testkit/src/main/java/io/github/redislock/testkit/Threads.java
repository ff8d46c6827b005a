package io.github.redislock.testkit;

import static io.github.redislock.testkit.Threads.inThread;

import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.stream.IntStream;

/** Runs test code on threads of its own. */
public final class Threads {

    /** What each of several threads does, given its number. */
    public interface Job {
        void run(int number) throws Exception;
    }

    private Threads() {}

    public static <T> CompletableFuture<T> inThread(Callable<T> work) {
        CompletableFuture<T> result = new CompletableFuture<>();
        Thread thread = new Thread(() -> {
            try {
                result.complete(work.call());
            } catch (Throwable e) {
                result.completeExceptionally(e);
            }
        });
        thread.setDaemon(true);
        thread.start();
        return result;
    }

    /** Starts the threads together, waits for all, and throws if any did. */
    public static void inParallel(int threads, Job job) {
        CyclicBarrier start = new CyclicBarrier(threads);
        CompletableFuture.allOf(IntStream.range(0, threads)
                        .mapToObj(number -> inThread(() -> {
                            start.await();
                            job.run(number);
                            return number;
                        }))
                        .toArray(CompletableFuture<?>[]::new))
                .join();
    }
}

package io.github.redislock.benchmark;

import io.github.redislock.Lockable;
import java.time.Duration;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.locks.Lock;
import java.util.function.BiFunction;
import java.util.function.Function;

/** One client of a lock library, with connections of its own, standing for one process. */
interface Locker {

    Duration WAIT = Duration.ofSeconds(60);

    void withLock(String key, Runnable work) throws Exception;

    /** Parks no thread. Only some contenders can. */
    default CompletionStage<?> withLockAsync(String key, Runnable work) {
        throw new UnsupportedOperationException();
    }

    static Locker of(Function<String, Lock> locks) {
        return (key, work) -> {
            Lock lock = locks.apply(key);
            lock.lock();
            try {
                work.run();
            } finally {
                lock.unlock();
            }
        };
    }

    static Locker scoped(Function<String, Lockable> locks) {
        return (key, work) -> locks.apply(key).run(WAIT, lease -> work.run());
    }

    static Locker async(BiFunction<String, Runnable, CompletionStage<?>> call) {
        return new Locker() {
            @Override
            public void withLock(String key, Runnable work) {
                withLockAsync(key, work).toCompletableFuture().join();
            }

            @Override
            public CompletionStage<?> withLockAsync(String key, Runnable work) {
                return call.apply(key, work);
            }
        };
    }
}

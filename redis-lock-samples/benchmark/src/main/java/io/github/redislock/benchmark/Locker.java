package io.github.redislock.benchmark;

import java.time.Duration;
import java.util.concurrent.locks.Lock;
import java.util.function.Function;

/** One client of a lock library, with connections of its own, standing for one process. */
interface Locker {

    Duration WAIT = Duration.ofSeconds(60);

    void withLock(String key, Runnable work) throws Exception;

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
}

package io.github.redislock.contract;

import static io.github.redislock.testkit.Conditions.eventually;

import io.github.redislock.RedisLock;
import io.github.redislock.support.Rig;
import java.util.List;
import java.util.UUID;

/** Three processes on one store. */
interface Fleet {

    RedisLock a();

    RedisLock b();

    RedisLock c();

    /** Removes a key from the store, as an operator might. */
    void takeAway(String key);

    boolean exists(String key);

    default RedisLock any(int number) {
        return List.of(a(), b(), c()).get(number % 3);
    }

    default String key() {
        return UUID.randomUUID().toString();
    }

    /** Waits until so many callers wait in a process. Only a test that has the process to itself may use it. */
    default void awaitWaiters(RedisLock process, int count) {
        eventually(() -> Rig.admin(process).waiters() == count);
    }
}

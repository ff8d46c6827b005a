package io.github.redislock.contract;

import static io.github.redislock.testkit.Conditions.eventually;

import io.github.redislock.RedisLock;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import java.util.List;
import java.util.UUID;
import org.springframework.data.redis.core.StringRedisTemplate;

/** Three processes on one Redis, and a plain template to look at it. */
interface Fleet {

    RedisLock a();

    RedisLock b();

    RedisLock c();

    StringRedisTemplate redis();

    Stack stack();

    default RedisLock any(int number) {
        return List.of(a(), b(), c()).get(number % 3);
    }

    default String key() {
        return UUID.randomUUID().toString();
    }

    default boolean exists(String key) {
        return redis().hasKey("lock:" + key);
    }

    /** Waits until so many callers wait in a process. Only a test that has the process to itself may use it. */
    default void awaitWaiters(RedisLock process, int count) {
        eventually(() -> Rig.admin(process).waiters() == count);
    }
}

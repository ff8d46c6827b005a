package io.github.redislock.support;

import io.github.redislock.Lockable;
import io.github.redislock.RedisLock;
import java.util.List;

/** Each kind of lock, made so that it needs the given key. */
public enum AnyKind {
    MUTEX,
    SHARED,
    SEMAPHORE,
    ALL_OF;

    public Lockable of(RedisLock lock, String key) {
        return switch (this) {
            case MUTEX -> lock.mutex(key);
            case SHARED -> lock.shared(key);
            case SEMAPHORE -> lock.semaphore(key, 2);
            case ALL_OF -> lock.allOf(List.of(key, "!" + key));
        };
    }
}

package io.github.redislock.annotation;

import org.jspecify.annotations.Nullable;

/** A bean that brings the arguments of a {@link RedisLocked} method up to date, once its lock is held. */
public interface ArgumentRefresher {

    /** Called on the method's own thread, just before its body. It must not change the array. */
    void refresh(@Nullable Object[] arguments);
}

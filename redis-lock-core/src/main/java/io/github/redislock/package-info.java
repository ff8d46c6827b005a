/** The contracts of redis-lock. Start at {@link io.github.redislock.RedisLock}. */
@NullMarked
package io.github.redislock;

import org.jspecify.annotations.NullMarked;

/** The implementations of {@link io.github.redislock.RedisLock}. The two on Redis exclude each other on the same key. */
@NullMarked
package io.github.redislock.strategy;

import org.jspecify.annotations.NullMarked;

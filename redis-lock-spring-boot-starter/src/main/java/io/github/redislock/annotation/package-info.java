/** Locking by annotation. Start at {@link io.github.redislock.annotation.RedisLocked}. */
@NullMarked
package io.github.redislock.annotation;

import org.jspecify.annotations.NullMarked;

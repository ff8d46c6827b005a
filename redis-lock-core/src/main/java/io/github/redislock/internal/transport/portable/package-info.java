/** The transport through the public API of any {@code RedisConnectionFactory}. */
@NullMarked
package io.github.redislock.internal.transport.portable;

import org.jspecify.annotations.NullMarked;

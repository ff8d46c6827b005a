/** Private connections with Jedis. */
@NullMarked
package io.github.redislock.internal.transport.direct.jedis;

import org.jspecify.annotations.NullMarked;

/** Tests that need no server. */
@NullMarked
package io.github.redislock.redis;

import org.jspecify.annotations.NullMarked;

/** Plain Redis: addresses, connections, commands, replies and the names of keys. */
@NullMarked
package io.github.redislock.internal.transport.redis;

import org.jspecify.annotations.NullMarked;

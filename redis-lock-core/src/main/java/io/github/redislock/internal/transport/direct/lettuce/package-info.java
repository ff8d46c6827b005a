/** Private connections with Lettuce. */
@NullMarked
package io.github.redislock.internal.transport.direct.lettuce;

import org.jspecify.annotations.NullMarked;

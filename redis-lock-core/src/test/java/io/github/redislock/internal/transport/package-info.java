/** Tests that need no server. */
@NullMarked
package io.github.redislock.internal.transport;

import org.jspecify.annotations.NullMarked;

/** Keeps what the store has granted: renews it, tells its holder of a loss, and gives it back. */
@NullMarked
package io.github.redislock.internal.engine.lease;

import org.jspecify.annotations.NullMarked;

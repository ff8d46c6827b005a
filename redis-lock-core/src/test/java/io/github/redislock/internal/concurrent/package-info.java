/** Timers, on an injected clock. */
@NullMarked
package io.github.redislock.internal.concurrent;

import org.jspecify.annotations.NullMarked;

/** The engine's states, on an injected clock. */
@NullMarked
package io.github.redislock.internal.engine.waiting;

import org.jspecify.annotations.NullMarked;

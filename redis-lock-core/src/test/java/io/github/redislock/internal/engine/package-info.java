/** The engine's states, on an injected clock. */
@NullMarked
package io.github.redislock.internal.engine;

import org.jspecify.annotations.NullMarked;

/** The locks whose owner the caller names: {@code tryLock} and {@code lock}. */
@NullMarked
package io.github.redislock.internal.engine.named;

import org.jspecify.annotations.NullMarked;

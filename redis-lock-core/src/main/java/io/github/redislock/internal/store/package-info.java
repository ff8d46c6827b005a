/** The seam between the engine and whatever keeps the locks. Start at {@link io.github.redislock.internal.store.LockStore}. */
@NullMarked
package io.github.redislock.internal.store;

import org.jspecify.annotations.NullMarked;

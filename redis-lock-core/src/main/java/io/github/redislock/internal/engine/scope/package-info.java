/** Who holds what: re-entry, {@code asLock()}, and the keys that a transaction keeps. A call starts at {@code KeyedLockable}. */
@NullMarked
package io.github.redislock.internal.engine.scope;

import org.jspecify.annotations.NullMarked;

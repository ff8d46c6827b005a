/** Waiting, leases, renewal and scopes, written once for every strategy and kind of lock. Internal: not API. */
@NullMarked
package io.github.redislock.internal.engine;

import org.jspecify.annotations.NullMarked;

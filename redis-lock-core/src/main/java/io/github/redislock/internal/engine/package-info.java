/**
 * A complete lock over any store: waiting, leases, renewal and ownership. Start at
 * {@link io.github.redislock.internal.engine.LockEngine}.
 *
 * <p>Monitors are taken in this order: a {@code KeyQueue}, a {@code RenewingLease}, a {@code LeaseHandle}. No caller's
 * code and no store command runs under any of them.
 */
@NullMarked
package io.github.redislock.internal.engine;

import org.jspecify.annotations.NullMarked;

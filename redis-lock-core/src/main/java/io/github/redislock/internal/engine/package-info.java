/**
 * A complete lock over any store: each package here has one part of it. {@code AbstractRedisLock} puts them together.
 *
 * <p>Monitors are taken in this order: a {@code KeyQueue}, a {@code RenewingLease}, a {@code LeaseHandle}. No caller's
 * code and no store command runs under any of them.
 */
@NullMarked
package io.github.redislock.internal.engine;

import org.jspecify.annotations.NullMarked;

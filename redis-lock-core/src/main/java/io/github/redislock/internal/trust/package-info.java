/**
 * Decides when a Redis server may be believed. It does no I/O and reads no clock: callers report what they saw and
 * when, in milliseconds. Start at {@link io.github.redislock.internal.trust.ServerTrust}. Not for applications.
 */
@NullMarked
package io.github.redislock.internal.trust;

import org.jspecify.annotations.NullMarked;

/**
 * Recovery by roll call, as one process takes part in it. It does no I/O and reads no clock: callers report what they
 * saw and when, in milliseconds. Start at {@link io.github.redislock.internal.recovery.PrimarySession}. The server's
 * half is heartbeat.lua. Not for applications.
 */
@NullMarked
package io.github.redislock.internal.recovery;

import org.jspecify.annotations.NullMarked;

/** Keeps a connection to one primary, and sends the heartbeats of the roll call on it. */
@NullMarked
package io.github.redislock.internal.transport.primary;

import org.jspecify.annotations.NullMarked;

/** Keeps a connection to one primary, and finds out whether that server may have forgotten locks. */
@NullMarked
package io.github.redislock.internal.transport.primary;

import org.jspecify.annotations.NullMarked;

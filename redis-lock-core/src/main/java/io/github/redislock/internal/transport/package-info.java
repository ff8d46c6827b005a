/**
 * How lock commands reach Redis. Internal: not API.
 *
 * <p>The application's connection factory supplies only settings. The connections are private and never reconnect by
 * themselves, so each reply is known to come from a server that was checked when its connection opened.
 */
@NullMarked
package io.github.redislock.internal.transport;

import org.jspecify.annotations.NullMarked;

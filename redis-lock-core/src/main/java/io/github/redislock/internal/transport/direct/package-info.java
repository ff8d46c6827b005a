/**
 * The transport on private connections. The application's factory supplies only settings. The connections never
 * reconnect by themselves, so each reply is known to come from a server that was checked when its connection opened.
 */
@NullMarked
package io.github.redislock.internal.transport.direct;

import org.jspecify.annotations.NullMarked;

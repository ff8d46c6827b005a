/** Asks Sentinels, Cluster nodes or a new connection where the primaries are. */
@NullMarked
package io.github.redislock.internal.transport.topology;

import org.jspecify.annotations.NullMarked;

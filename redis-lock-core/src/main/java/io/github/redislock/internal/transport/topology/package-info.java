/** Asks Sentinels and Cluster nodes where the primaries are. */
@NullMarked
package io.github.redislock.internal.transport.topology;

import org.jspecify.annotations.NullMarked;

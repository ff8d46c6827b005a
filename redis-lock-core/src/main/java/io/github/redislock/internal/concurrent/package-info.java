/** Time, threads and futures, for every layer above. */
@NullMarked
package io.github.redislock.internal.concurrent;

import org.jspecify.annotations.NullMarked;

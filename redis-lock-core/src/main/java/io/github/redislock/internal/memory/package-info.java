/** The store in a map, for one JVM. */
@NullMarked
package io.github.redislock.internal.memory;

import org.jspecify.annotations.NullMarked;

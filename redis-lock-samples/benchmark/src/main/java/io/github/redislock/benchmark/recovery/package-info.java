/** Measures how long locking pauses when Redis restarts or fails over, and what being ready for that costs. */
@NullMarked
package io.github.redislock.benchmark.recovery;

import org.jspecify.annotations.NullMarked;

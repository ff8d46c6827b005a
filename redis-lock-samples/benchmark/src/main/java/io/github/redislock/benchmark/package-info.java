/** Measures redis-lock beside its peers on one real Redis. */
@NullMarked
package io.github.redislock.benchmark;

import org.jspecify.annotations.NullMarked;

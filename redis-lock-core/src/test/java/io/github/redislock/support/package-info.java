/** Builds locks for the tests. */
@NullMarked
package io.github.redislock.support;

import org.jspecify.annotations.NullMarked;

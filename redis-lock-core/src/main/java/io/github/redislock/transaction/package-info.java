/** Holding a lock until the commit, in blocking and in reactive code. */
@NullMarked
package io.github.redislock.transaction;

import org.jspecify.annotations.NullMarked;

/** Makes a lost lock roll its transaction back. */
@NullMarked
package io.github.redislock.transaction;

import org.jspecify.annotations.NullMarked;

/** Follows Spring's transactions, blocking and reactive, on behalf of the locks that they keep. */
@NullMarked
package io.github.redislock.internal.transaction;

import org.jspecify.annotations.NullMarked;

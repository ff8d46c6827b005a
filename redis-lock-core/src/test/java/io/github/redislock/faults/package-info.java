/** The guarantees under faults, on real servers. */
@NullMarked
package io.github.redislock.faults;

import org.jspecify.annotations.NullMarked;

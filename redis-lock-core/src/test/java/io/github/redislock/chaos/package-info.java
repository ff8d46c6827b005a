/** Several JVMs under random faults, and a checker for what they did. */
@NullMarked
package io.github.redislock.chaos;

import org.jspecify.annotations.NullMarked;

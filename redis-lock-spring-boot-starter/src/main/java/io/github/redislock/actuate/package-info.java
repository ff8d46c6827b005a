/** Metrics, traces and the Actuator endpoint. */
@NullMarked
package io.github.redislock.actuate;

import org.jspecify.annotations.NullMarked;

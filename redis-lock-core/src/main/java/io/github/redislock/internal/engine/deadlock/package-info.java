/** Finds callers that wait for each other's keys, in any processes, and has one of them give up. */
@NullMarked
package io.github.redislock.internal.engine.deadlock;

import org.jspecify.annotations.NullMarked;

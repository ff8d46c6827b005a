/** The two protocols, alone and beside other clients. */
@NullMarked
package io.github.redislock.strategy;

import org.jspecify.annotations.NullMarked;

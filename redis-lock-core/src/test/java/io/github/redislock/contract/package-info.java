/** What must hold for every strategy, client and topology. */
@NullMarked
package io.github.redislock.contract;

import org.jspecify.annotations.NullMarked;

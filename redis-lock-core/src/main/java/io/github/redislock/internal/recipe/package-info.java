/** What is built on the public API alone. */
@NullMarked
package io.github.redislock.internal.recipe;

import org.jspecify.annotations.NullMarked;

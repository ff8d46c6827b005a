/** The store in Lua. */
@NullMarked
package io.github.redislock.internal.script;

import org.jspecify.annotations.NullMarked;

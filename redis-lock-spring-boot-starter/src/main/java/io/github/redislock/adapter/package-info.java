/** Lets code that was written for Spring Integration's locks or for ShedLock use this lock. Declare an adapter as a bean. */
@NullMarked
package io.github.redislock.adapter;

import org.jspecify.annotations.NullMarked;

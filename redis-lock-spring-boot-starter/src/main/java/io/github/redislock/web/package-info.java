/** Turns an unhandled busy or unavailable lock into an HTTP status. The starter sets it up. */
@NullMarked
package io.github.redislock.web;

import org.jspecify.annotations.NullMarked;

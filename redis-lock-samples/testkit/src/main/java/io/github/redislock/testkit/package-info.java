/** Real Redis servers on loopback, and ways to break the links to them. Not part of the product. */
@NullMarked
package io.github.redislock.testkit;

import org.jspecify.annotations.NullMarked;

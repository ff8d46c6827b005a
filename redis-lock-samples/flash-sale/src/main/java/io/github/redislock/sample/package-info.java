/** A flash sale: a web application that sells from one stock, and a demo that runs three of it. */
@NullMarked
package io.github.redislock.sample;

import org.jspecify.annotations.NullMarked;

/** An order service on Spring Data JPA. */
@NullMarked
package io.github.redislock.orders;

import org.jspecify.annotations.NullMarked;

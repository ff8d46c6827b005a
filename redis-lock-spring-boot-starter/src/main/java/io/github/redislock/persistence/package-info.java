/** Makes what a thread loaded before it had a lock fresh again, for Hibernate and MyBatis. The starter sets it up. */
@NullMarked
package io.github.redislock.persistence;

import org.jspecify.annotations.NullMarked;

/** Sends the operations for one primary in batches, keeps their deadlines, and decides what each error means. */
@NullMarked
package io.github.redislock.internal.transport.batch;

import org.jspecify.annotations.NullMarked;

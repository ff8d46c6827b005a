/** Queues the callers that want a key, and asks the store on their behalf. Read the note on {@code KeyQueue} first. */
@NullMarked
package io.github.redislock.internal.engine.waiting;

import org.jspecify.annotations.NullMarked;

/**
 * How lock commands reach Redis. Start at
 * {@link io.github.redislock.internal.transport.Transport}.
 *
 * <p>Monitors are taken in this order: a batcher's send order, its {@code Backlog}, a {@code ConnectionSupervisor},
 * the {@code Member}.
 */
@NullMarked
package io.github.redislock.internal.transport;

import org.jspecify.annotations.NullMarked;

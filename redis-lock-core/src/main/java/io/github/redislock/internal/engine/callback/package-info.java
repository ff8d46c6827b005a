/** Calls the application's listeners and guards, and keeps their failures and delays away from the lock. */
@NullMarked
package io.github.redislock.internal.engine.callback;

import org.jspecify.annotations.NullMarked;

package io.github.redislock.chaos;

import static java.time.Duration.ofSeconds;

import io.github.redislock.LockSettings;
import io.github.redislock.support.Stack;
import java.time.Duration;

/** How each worker of the fleet is set up. In all else they have the default settings. */
enum Profile {
    DIRECT_LETTUCE(Stack.TOKEN_LETTUCE, false, LockSettings.defaults().lease()),
    DIRECT_JEDIS(Stack.TIMESTAMP_JEDIS, false, ofSeconds(3)),
    PORTABLE_LETTUCE(Stack.TIMESTAMP_LETTUCE, true, ofSeconds(12)),
    PORTABLE_JEDIS(Stack.TOKEN_JEDIS, true, LockSettings.defaults().lease());

    static final Duration LONGEST_LEASE = PORTABLE_LETTUCE.lease;

    final Stack stack;
    final boolean portable;
    final Duration lease;

    Profile(Stack stack, boolean portable, Duration lease) {
        this.stack = stack;
        this.portable = portable;
        this.lease = lease;
    }
}

package io.github.redislock.faults;

import io.github.redislock.LockSettings;
import io.github.redislock.RedisLock;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.RedisServer;
import org.junit.jupiter.api.AutoClose;

/** One server, and processes that race for a named lock on it. */
abstract class NamedLockRaces {

    static final long MINUTE = 60_000;
    static final long HOUR = 60 * MINUTE;
    static final LockSettings PATIENT = Rig.ENDLESS_GRACE.withCommandTimeout(Rig.LONG);

    @AutoClose
    final Rig rig = new Rig();

    final RedisServer server = rig.server();

    static void awaitRecovery(RedisLock lock) {
        lock.mutex("new").run(Rig.LONG, lease -> {});
    }

    RedisLock process(int port, LockSettings settings) {
        return rig.lock(Stack.TOKEN_LETTUCE, Endpoint.at(port), settings);
    }
}

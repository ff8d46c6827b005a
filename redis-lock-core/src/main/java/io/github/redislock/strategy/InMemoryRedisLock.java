package io.github.redislock.strategy;

import io.github.redislock.Limits;
import io.github.redislock.LockSettings;
import io.github.redislock.internal.memory.MemoryServer;
import io.github.redislock.internal.transaction.BlockingTransactions;
import java.time.Clock;
import java.util.concurrent.atomic.AtomicBoolean;
import lombok.extern.slf4j.Slf4j;

/**
 * The same locks with no Redis, for tests and local development. They exclude only within this JVM, and only between
 * this instance and those made from it by {@link #anotherProcess}.
 */
@Slf4j
public final class InMemoryRedisLock extends AbstractRedisLock {

    private final LockSettings settings;
    private final MemoryServer server;
    private final AtomicBoolean reachable;

    /** Uses {@link LockSettings#defaults}. */
    public InMemoryRedisLock() {
        this(LockSettings.defaults());
    }

    /** Starts with no lock held, and logs a warning that it is not distributed. */
    public InMemoryRedisLock(LockSettings settings) {
        this(settings, new MemoryServer(), new AtomicBoolean(true));
        log.warn("Locks are in memory. They exclude only within this JVM, and not other instances of the application");
    }

    private InMemoryRedisLock(LockSettings settings, MemoryServer server, AtomicBoolean reachable) {
        super(settings, Stores.inMemory(server, reachable::get), BlockingTransactions::current, Clock.systemUTC());
        this.settings = settings;
        this.server = server;
        this.reachable = reachable;
    }

    /** Returns a lock that competes for the same keys, as another instance of the application would. Close it after use. */
    public InMemoryRedisLock anotherProcess() {
        return anotherProcess(settings.applicationName());
    }

    /** Does the same, under a name by which {@link #describe} tells the two apart. */
    public InMemoryRedisLock anotherProcess(String applicationName) {
        return new InMemoryRedisLock(settings.withApplicationName(applicationName), server, new AtomicBoolean(true));
    }

    /**
     * Takes a key from its holders. Those that can reach the store have lost their leases when this returns.
     *
     * @return false if nobody held it
     */
    public boolean revoke(String key) {
        return server.revoke(Limits.text("key", key));
    }

    /** Cuts this process off from the store, or lets it back. Meanwhile its calls are unavailable, and its leases run out. */
    public void setReachable(boolean reachable) {
        this.reachable.set(reachable);
    }
}

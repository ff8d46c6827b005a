package io.github.redislock.strategy;

import io.github.redislock.Limits;
import io.github.redislock.LockSettings;
import io.github.redislock.internal.memory.MemoryServer;
import java.time.Clock;
import java.time.Duration;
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
        super(settings, Stores.inMemory(server, reachable::get), server.clock::on, Clock.systemUTC());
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

    /**
     * Moves time forward for these locks, in this process and those made from it. What would have expired or timed out
     * has done so when this returns, and leases that renew themselves are still held. The time of day, against which
     * {@link #lock} reads its deadline, does not move.
     *
     * @throws IllegalArgumentException if the time is negative or over 3650 days
     */
    public void advance(Duration time) {
        if (Limits.present("time", time).compareTo(Limits.MAX_PERIOD) > 0) {
            throw new IllegalArgumentException("time must be at most 3650 days, but is " + time);
        }
        server.clock.advance(Limits.nanos("time", time));
    }

    /** Makes this process reachable, and revokes every key. Minimum holds and the records of jobs go too. */
    public void reset() {
        setReachable(true);
        server.names().forEach(server::revoke);
    }

    /** Cuts this process off from the store, or lets it back. Meanwhile its calls are unavailable, and its leases run out. */
    public void setReachable(boolean reachable) {
        this.reachable.set(reachable);
    }
}

package io.github.redislock.internal.script;

import io.github.redislock.LockAdmin;
import io.github.redislock.LockAdmin.HeldLock;
import io.github.redislock.LockAdmin.Listing;
import io.github.redislock.LockListener;
import io.github.redislock.LockSettings;
import io.github.redislock.Lockable;
import io.github.redislock.RedisLock;
import io.github.redislock.internal.engine.Kind;
import io.github.redislock.internal.engine.Listeners;
import io.github.redislock.internal.engine.LockEngine;
import io.github.redislock.internal.engine.LockStore;
import io.github.redislock.internal.engine.LockThreads;
import io.github.redislock.internal.engine.ReleaseRetrier;
import io.github.redislock.internal.transport.KeyNames;
import io.github.redislock.internal.transport.RedisGateway;
import java.time.Clock;
import java.util.Arrays;
import java.util.Collection;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;

/** Puts the parts together; a strategy only chooses the {@link Protocol} of its mutex. */
public abstract class ScriptedRedisLock implements RedisLock, LockAdmin {

    private final LockThreads threads = new LockThreads();
    private final ReleaseRetrier releases = new ReleaseRetrier(threads);
    private final Listeners listeners = new Listeners(threads.completions());
    private final AtomicBoolean closed = new AtomicBoolean();
    private final LockSettings settings;
    private final KeyNames names;
    private final Connections connections;
    private final LockEngine engine;
    private final CallerOwnedLocks callerOwned;
    private final Inventory inventory;

    protected ScriptedRedisLock(Protocol protocol, StringRedisTemplate template, LockSettings settings, Clock clock) {
        Identity identity = new Identity(settings);
        this.settings = settings;
        this.names = new KeyNames(settings.keyPrefix());
        RedisConnectionFactory factory = template.getRequiredConnectionFactory();
        this.connections = new Connections(() -> {
            identity.renew();
            return new RedisGateway(factory, settings, threads, LockScript::source, identity.channel(), new Signals());
        });
        LockScript script = new LockScript(connections, names, settings.keyPrefix());
        LockStore store = new ScriptedStore(protocol, script, identity, releases, threads);
        this.engine = new LockEngine(
                settings, store, threads, releases, listeners, threads.lossNotices(), threads.completions());
        this.callerOwned = new CallerOwnedLocks(
                protocol, script, identity, releases, engine.unattended(), listeners, threads, clock);
        this.inventory = new Inventory(connections, script, names, identity);
        connections.gateway().awaitStart();
    }

    @Override
    public boolean tryLock(String key, String requestId, long expireMillis) {
        return callerOwned.tryLock(key, requestId, expireMillis);
    }

    @Override
    public boolean releaseLock(String key, String requestId) {
        return callerOwned.releaseLock(key, requestId);
    }

    @Override
    public boolean lock(String key, String value) {
        return callerOwned.lock(key, value);
    }

    @Override
    public void unlock(String key, String value) {
        callerOwned.unlock(key, value);
    }

    @Override
    public Lockable mutex(String key) {
        return engine.lockable(key, Kind.MUTEX, 0);
    }

    @Override
    public Lockable shared(String key) {
        return engine.lockable(key, Kind.SHARED, 0);
    }

    @Override
    public Lockable semaphore(String key, int permits) {
        if (permits < 1) {
            throw new IllegalArgumentException("permits must be above zero, but is " + permits);
        }
        return engine.lockable(key, Kind.SEMAPHORE, permits);
    }

    @Override
    public Lockable allOf(Collection<String> keys) {
        return engine.allOf(keys);
    }

    @Override
    public Listing list(int limit) {
        return inventory.list(limit);
    }

    @Override
    public Optional<HeldLock> describe(String key) {
        return inventory.describe(key);
    }

    @Override
    public boolean forceRelease(String key) {
        return inventory.forceRelease(key);
    }

    @Override
    public int holders() {
        return engine.holders();
    }

    @Override
    public int waiters() {
        return engine.waiters();
    }

    @Override
    public void addListener(LockListener listener) {
        listeners.add(listener);
    }

    @Override
    public CompletableFuture<Void> drain() {
        return engine.drain();
    }

    @Override
    public void disconnect() {
        releases.settle(settings.commandTimeout());
        engine.unattended().clear();
        connections.disconnect();
    }

    @Override
    public void resume() {
        connections.gateway().awaitStart();
        engine.resume();
    }

    @Override
    public void close() {
        if (closed.compareAndSet(false, true)) {
            engine.close();
            releases.settle(settings.commandTimeout());
            connections.close();
            threads.close();
        }
    }

    private final class Signals implements RedisGateway.Events {

        /** A message is 'w' (it may be free) or 'l' (it was taken from you), then the Redis key. */
        @Override
        public void message(byte[] message) {
            if (message.length > 1) {
                names.nameIn(Arrays.copyOfRange(message, 1, message.length))
                        .ifPresent(message[0] == 'l' ? engine::recheck : engine::wake);
            }
        }

        @Override
        public void subscribed() {
            engine.wakeAll();
        }

        @Override
        public void serverChanged() {
            engine.recheckAll();
        }
    }
}

package io.github.redislock.strategy;

import io.github.redislock.LockSettings;
import io.github.redislock.internal.memory.MemoryServer;
import io.github.redislock.internal.memory.MemoryStore;
import io.github.redislock.internal.script.Protocol;
import io.github.redislock.internal.script.ScriptedStore;
import io.github.redislock.internal.store.LockStore;
import io.github.redislock.internal.transport.Transport;
import io.github.redislock.internal.transport.direct.DirectTransport;
import io.github.redislock.internal.transport.portable.PortableTransport;
import java.util.function.BooleanSupplier;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;

/** The stores that the strategies run on. */
final class Stores {

    private Stores() {}

    static LockStore.Factory inRedis(Protocol protocol, StringRedisTemplate template, LockSettings settings) {
        RedisConnectionFactory connections = template.getRequiredConnectionFactory();
        boolean direct = switch (settings.transport()) {
            case AUTO -> DirectTransport.suits(connections);
            case DIRECT -> true;
            case PORTABLE -> false;
        };
        Transport.Factory transports =
                direct ? DirectTransport.on(connections, settings) : PortableTransport.on(connections, settings);
        return (process, scheduler, events) ->
                new ScriptedStore(protocol, settings.keyPrefix(), transports, process, scheduler, events);
    }

    static LockStore.Factory inMemory(MemoryServer server, BooleanSupplier reachable) {
        return (process, scheduler, events) -> new MemoryStore(server, reachable, process, events);
    }
}

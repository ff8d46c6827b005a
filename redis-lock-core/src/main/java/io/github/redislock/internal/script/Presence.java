package io.github.redislock.internal.script;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.store.Kind;
import io.github.redislock.internal.transport.Transport;
import java.util.Map;

/** This process on the Redis side: its transport, the channel on which it is woken, and its entries in queues. */
record Presence(Transport transport, Map<Kind, byte[]> queueEntries) {

    static Presence open(Transport.Factory transports, Scheduler scheduler, String channel, Transport.Events events) {
        return new Presence(
                transports.open(new Transport.Needs(scheduler, LockScript::source, channel, events)),
                Map.of(
                        Kind.MUTEX, ('m' + channel).getBytes(UTF_8),
                        Kind.SHARED, ('r' + channel).getBytes(UTF_8),
                        Kind.SEMAPHORE, ('p' + channel).getBytes(UTF_8)));
    }

    byte[] queueEntry(Kind kind) {
        return requireNonNull(queueEntries.get(kind));
    }
}

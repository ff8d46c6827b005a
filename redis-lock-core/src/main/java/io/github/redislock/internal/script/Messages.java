package io.github.redislock.internal.script;

import io.github.redislock.internal.store.StoreEvents;
import io.github.redislock.internal.transport.Transport;
import io.github.redislock.internal.transport.redis.KeyNames;
import java.util.Arrays;

/** Turns what the transport hears into store events. */
record Messages(KeyNames names, StoreEvents events) implements Transport.Events {

    /** A message is 'w' (it may be free) or 'l' (it was taken from you), then the Redis key. */
    @Override
    public void message(byte[] message) {
        if (message.length > 1) {
            names.nameIn(Arrays.copyOfRange(message, 1, message.length))
                    .ifPresent(message[0] == 'l' ? events::mayBeLost : events::mayBeFree);
        }
    }

    @Override
    public void subscribed() {
        events.anyMayBeFree();
    }

    @Override
    public void serverChanged() {
        events.anyMayBeLost();
    }
}

package io.github.redislock.internal.script;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.redislock.internal.store.StoreEvents;
import io.github.redislock.internal.transport.Transport;
import io.github.redislock.internal.transport.redis.KeyNames;
import java.util.Arrays;
import java.util.Optional;
import java.util.function.Predicate;

/** Turns what the transport hears into store events. */
record Messages(KeyNames names, StoreEvents events, Predicate<String> countsUnconfirmed) implements Transport.Events {

    /** A message is 'w' (it may be free), 'l' (it was taken from you) or 'g' (it is yours), and ends with the Redis key. */
    @Override
    public void message(byte[] message) {
        if (message.length > 1 && message[0] == 'g') {
            granted(message);
        } else if (message.length > 1) {
            nameFrom(message, 1).ifPresent(message[0] == 'l' ? events::mayBeLost : events::mayBeFree);
        }
    }

    /** Between them come the first token and the owner, each ended by a line break. */
    private void granted(byte[] message) {
        String[] fields = new String(message, 1, message.length - 1, ISO_8859_1).split("\n", 3);
        if (fields.length == 3) {
            nameFrom(message, message.length - fields[2].length()).ifPresent(key -> {
                if (countsUnconfirmed.test(key)) {
                    events.granted(key, new String(fields[1].getBytes(ISO_8859_1), UTF_8), Long.parseLong(fields[0]));
                } else {
                    events.mayBeFree(key);
                }
            });
        }
    }

    private Optional<String> nameFrom(byte[] message, int start) {
        return names.nameIn(Arrays.copyOfRange(message, start, message.length));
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

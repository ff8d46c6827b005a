package io.github.redislock.internal.transport.primary;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import lombok.extern.slf4j.Slf4j;

/** Says, once each, which protections the server's permissions have weakened. */
@Slf4j
public final class Warnings {

    private final Set<String> given = ConcurrentHashMap.newKeySet();

    public void once(String message) {
        if (given.add(message)) {
            log.warn(message);
        }
    }
}

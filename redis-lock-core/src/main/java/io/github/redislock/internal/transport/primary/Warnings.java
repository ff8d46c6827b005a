package io.github.redislock.internal.transport.primary;

import io.github.redislock.internal.transport.redis.Reply;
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

    boolean deniesWait(Reply wait) {
        if (wait.denied()) {
            once(
                    "Redis denies WAIT, so replicas do not confirm locks, and every failover pauses them. Grant +wait to avoid that");
        }
        return wait.denied();
    }
}

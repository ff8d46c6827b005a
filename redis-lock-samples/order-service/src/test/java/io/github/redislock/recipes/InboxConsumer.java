package io.github.redislock.recipes;

import io.github.redislock.RedisLock;
import org.springframework.boot.context.event.ApplicationReadyEvent;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

@Component
class InboxConsumer {
    private final RedisLock lock;
    private final Inbox inbox;

    InboxConsumer(RedisLock lock, Inbox inbox) {
        this.lock = lock;
        this.inbox = inbox;
    }

    @EventListener(ApplicationReadyEvent.class)
    void start() {
        lock.lead("inbox-consumer", lease -> {
            while (lease.isHeld()) {
                inbox.handleNextMessage();
            }
        });
    }
}

package io.github.redislock.recipes;

import io.github.redislock.annotation.RedisLocked;
import org.springframework.stereotype.Service;

@Service
class Quotes {
    private final Partner partner;

    Quotes(Partner partner) {
        this.partner = partner;
    }

    @RedisLocked(value = "partner", kind = RedisLocked.Kind.SEMAPHORE, permits = "3", maxWait = "30s")
    public int quote(String item) {
        return partner.priceOf(item);
    }
}

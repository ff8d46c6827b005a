package io.github.redislock.recipes;

import io.github.redislock.annotation.RedisLocked;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
class Checkout {
    private final Payments payments;

    Checkout(Payments payments) {
        this.payments = payments;
    }

    @PostMapping("/carts/{cart}/checkout")
    @RedisLocked(value = "checkout:#{#cart}", maxWait = "0", minHold = "30s", releaseOnFailure = true)
    public void submit(@PathVariable long cart) {
        payments.charge(cart);
    }
}

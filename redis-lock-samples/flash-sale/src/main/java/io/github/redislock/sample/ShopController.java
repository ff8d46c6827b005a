package io.github.redislock.sample;

import io.github.redislock.LockBusyException;
import io.github.redislock.LockException;
import java.time.Duration;
import lombok.RequiredArgsConstructor;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/sales/{sale}")
@RequiredArgsConstructor
class ShopController {

    record Purchase(boolean bought) {}

    private final Shop shop;
    private final Stock stock;

    @PutMapping
    Stock.Count open(@PathVariable String sale, @RequestParam int items) {
        stock.reset(sale, items);
        return stock.count(sale);
    }

    @GetMapping
    Stock.Count count(@PathVariable String sale) {
        return stock.count(sale);
    }

    @PostMapping("/buy")
    Purchase buy(@PathVariable String sale) {
        return new Purchase(shop.buy(sale));
    }

    @PostMapping("/buy-synchronized")
    Purchase buySynchronized(@PathVariable String sale) {
        return new Purchase(shop.buySynchronized(sale));
    }

    @PostMapping("/audit")
    void audit(@PathVariable String sale, @RequestParam int seconds) throws InterruptedException {
        shop.audit(sale, Duration.ofSeconds(seconds));
    }

    @ExceptionHandler
    ProblemDetail lockFailed(LockException e) {
        return ProblemDetail.forStatusAndDetail(
                e instanceof LockBusyException ? HttpStatus.CONFLICT : HttpStatus.SERVICE_UNAVAILABLE, e.getMessage());
    }
}

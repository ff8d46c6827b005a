package io.github.redislock.sample;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.redislock.RedisLock;
import io.github.redislock.annotation.RedisLocked;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Service;

/** The same sale under different guards. */
@Service
@RequiredArgsConstructor
class Shop {

    private final Stock stock;
    private final RedisLock lock;

    @RedisLocked(value = "sale:#{#sale}", maxWait = "30s")
    public boolean buy(String sale) {
        return stock.sellOne(sale);
    }

    /** Excludes only this instance's threads. */
    public synchronized boolean buySynchronized(String sale) {
        return stock.sellOne(sale);
    }

    /** A slow stocktaking under the same lock, which stops if the lease is lost. */
    public void audit(String sale, Duration duration) throws InterruptedException {
        lock.mutex("sale:" + sale).named("audit").run(Duration.ofSeconds(30), lease -> {
            CountDownLatch lost = new CountDownLatch(1);
            lease.onLost(lost::countDown);
            lost.await(duration.toMillis(), MILLISECONDS);
        });
    }
}

package io.github.redislock.orders;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.github.redislock.LockBusyException;
import io.github.redislock.RedisLock;
import io.github.redislock.annotation.CurrentLease;
import io.github.redislock.autoconfigure.AutoConfigureRedisLock;
import io.github.redislock.strategy.InMemoryRedisLock;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.data.jpa.test.autoconfigure.DataJpaTest;
import org.springframework.context.annotation.Import;

/** The examples on the testing page. */
@DataJpaTest(properties = "lock.max-wait=0")
@Import(Orders.class)
@AutoConfigureRedisLock
class OrdersSliceTest {

    @Autowired
    Items items;

    @Autowired
    Orders orders;

    @Autowired
    InMemoryRedisLock lock;

    @Test
    void anotherInstanceIsSellingTheItem() {
        try (RedisLock other = lock.anotherProcess()) {
            other.mutex("item:1")
                    .run(Duration.ZERO, lease -> assertThrows(LockBusyException.class, () -> orders.place(1)));
        }
    }

    @Test
    void anOrderIsPlaced() {
        items.save(new Item(2, 1));
        assertThat(orders.place(2)).isPresent();
    }

    @Test
    void withNoProxy(@Autowired Purchases purchases) {
        items.save(new Item(3, 1));
        Orders orders = new Orders(items, purchases);
        try (RedisLock lock = new InMemoryRedisLock()) {
            lock.mutex("any").run(Duration.ZERO, lease -> CurrentLease.runWith(lease, () -> orders.place(3)));
        }
        assertThat(purchases.count()).isOne();
    }
}

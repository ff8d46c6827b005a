package io.github.redislock.orders;

import io.github.redislock.LockLostException;
import io.github.redislock.annotation.CurrentLease;
import io.github.redislock.annotation.RedisLocked;
import java.util.Optional;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

/** Sells each item once, however many instances and requests there are. */
@Service
@RequiredArgsConstructor
class Orders {

    private final Items items;
    private final Purchases purchases;

    /** Returns the order's number, or nothing if the item is sold out. */
    @RedisLocked("item:#{#id}")
    @Transactional
    public Optional<Long> place(long id) {
        Item item = items.findById(id).orElseThrow();
        if (item.getStock() == 0) {
            return Optional.empty();
        }
        if (items.setStock(id, item.getStock() - 1, CurrentLease.get().fencingToken()) == 0) {
            throw new LockLostException("A later holder has changed item " + id);
        }
        return Optional.of(purchases.save(new Purchase(id)).getId());
    }
}

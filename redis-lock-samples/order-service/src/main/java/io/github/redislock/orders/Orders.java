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
        // The token goes in before the read, so that an overtaken holder cannot commit between the read and the write.
        boolean overtaken = items.storeToken(id, CurrentLease.get().fencingToken()) == 0;
        Item item = items.findById(id).orElseThrow();
        if (overtaken) {
            throw new LockLostException("A later holder has changed item " + id);
        }
        if (item.getStock() == 0) {
            return Optional.empty();
        }
        items.setStock(id, item.getStock() - 1);
        return Optional.of(purchases.save(new Purchase(id)).getId());
    }
}

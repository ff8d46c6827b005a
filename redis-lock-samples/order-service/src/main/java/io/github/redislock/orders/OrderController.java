package io.github.redislock.orders;

import lombok.RequiredArgsConstructor;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

@RestController
@RequiredArgsConstructor
class OrderController {

    private final Items items;
    private final Orders orders;

    @PutMapping("/items/{id}")
    void stock(@PathVariable long id, @RequestParam int stock) {
        items.save(new Item(id, stock));
    }

    /**
     * This loads the item before the lock is taken, so it may be stale. Taking the lock refreshes nothing: the item is
     * brought up to date when {@link Orders#place} finds it again under the lock.
     */
    @PostMapping("/items/{id}/orders")
    long order(@PathVariable long id) {
        Item item = items.findById(id).orElseThrow(() -> new ResponseStatusException(HttpStatus.NOT_FOUND));
        return orders.place(item.getId()).orElseThrow(() -> new ResponseStatusException(HttpStatus.GONE));
    }
}
